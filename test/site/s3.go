package site

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"slices"
)

const (
	s3Port    = 8334
	filerPort = 8888

	s3Users = `{"identities": [
		{"name": "admin", "credentials": [{"accessKey": "admin", "secretKey": %[1]q}], "actions": ["Admin"]},
		{"name": "app", "credentials": [{"accessKey": "app", "secretKey": %[1]q}], "actions": ["Read", "Write", "List"]}
	]}`
)

// startS3 runs SeaweedFS on the plane, behind an awsStandIn.
func (s *Site) startS3(ctx context.Context) error {
	dir := filepath.Join(s.Dir, "s3")
	users := filepath.Join(dir, "users.json")
	if err := os.Mkdir(dir, 0o700); err != nil {
		return err
	}
	if err := os.WriteFile(users, fmt.Appendf(nil, s3Users, s.password), 0o600); err != nil {
		return err
	}
	certificate, key := s.Certificate()
	// As one process, it opens sockets in the machine's /tmp, and its parts can start in an order that makes them spin.
	const local, master = "-ip=127.0.0.1", "-master=127.0.0.1:9333.19333"
	for _, part := range []struct {
		port int
		args []string
	}{
		{9333, []string{"master", local, "-mdir=" + dir, "-peers=none", "-telemetry=false", "-volumeSizeLimitMB=64"}},
		{9340, []string{"volume", local, master, "-dir=" + dir, "-max=100"}},
		{filerPort, []string{"filer", local, master, "-defaultStoreDir=" + dir, "-localSocket=" + filepath.Join(dir, "filer.sock")}},
		{s3Port, []string{
			"s3", fmt.Sprint("-filer=127.0.0.1:", filerPort), "-localSocket=" + filepath.Join(dir, "s3.sock"), "-port.iceberg=0",
			"-config=" + users, "-domainName=s3.example.com", "-cert.file=" + certificate, "-key.file=" + key,
		}},
	} {
		args := slices.Concat([]string{"-logtostderr"}, part.args, []string{fmt.Sprint("-port=", part.port)})
		if err := s.Serve(ctx, "weed", part.port, []string{"GOGC=100"}, args...); err != nil {
			return err
		}
	}
	return nil
}

// Object returns what the S3 server stores under a key. It asks the server's own file store, and not its S3 gateway.
func (s *Site) Object(ctx context.Context, bucket, key string) (string, error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, fmt.Sprintf("http://127.0.0.1:%d/buckets/%s/%s", filerPort, bucket, key), nil)
	if err != nil {
		return "", err
	}
	rsp, err := s.HTTP.Do(req)
	if err != nil {
		return "", err
	}
	defer rsp.Body.Close()
	if rsp.StatusCode != http.StatusOK {
		return "", fmt.Errorf("cannot read %s/%s: %s", bucket, key, rsp.Status)
	}
	content, err := io.ReadAll(rsp.Body)
	return string(content), err
}
