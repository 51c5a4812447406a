package cli_test

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"github.com/rogpeppe/go-internal/testscript"
	"sigs.k8s.io/yaml"

	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/composer/resource"
)

const standInKubeconfig = `
current-context: main
clusters: [{name: stand-in, cluster: {server: %q}}]
contexts:
  - {name: main, context: {cluster: stand-in, namespace: team-a}}
  - {name: other, context: {cluster: stand-in, namespace: team-b}}
`

// TestClusterScripts runs testdata/cluster, each script against an apiStandIn of its own.
func TestClusterScripts(t *testing.T) {
	root, err := filepath.Abs("../..")
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	testscript.Run(t, testscript.Params{
		Dir:                 "testdata/cluster",
		UpdateScripts:       *update,
		RequireExplicitExec: true,
		Setup: func(env *testscript.Env) error {
			api := &apiStandIn{after: map[string][]func(){}}
			server := httptest.NewServer(api)
			env.Defer(server.Close)
			env.Values["api"] = api
			kubeconfig := filepath.Join(env.WorkDir, "kubeconfig")
			env.Setenv("ROOT", root)
			env.Setenv("SHOP", filepath.Join(root, "internal/cli/testdata/cluster/shop.yaml"))
			env.Setenv("KUBECONFIG", kubeconfig)
			return os.WriteFile(kubeconfig, fmt.Appendf(nil, standInKubeconfig, server.URL), 0o600)
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"exits": exits, "cluster": steerStandIn},
	})
}

// steerStandIn is the scripts' cluster command:
//
//	cluster load FILE...           add objects, or merge them into those that are there
//	cluster after VERB [FILE]      load once a claim has had one more such request
//	cluster remove RESOURCE NAME
//	cluster show RESOURCE NAME     print an object as JSON
//	cluster uninstall KIND...
//	cluster deny WHO VERB RESOURCE
//	cluster annotation CLAIM KEY   print a steering annotation, and who wrote last
func steerStandIn(ts *testscript.TestScript, _ bool, args []string) {
	s := ts.Value("api").(*apiStandIn)
	s.mu.Lock()
	defer s.mu.Unlock()
	loader := func(files []string) func() {
		objects := readStandInObjects(ts, files)
		return func() {
			for _, o := range objects {
				s.put(o)
			}
		}
	}
	switch command, args := args[0], args[1:]; command {
	case "load":
		loader(args)()
	case "after":
		s.after[args[0]] = append(s.after[args[0]], loader(args[1:]))
	case "remove":
		i := s.index(args[0], "", args[1])
		s.objects = slices.Delete(s.objects, i, i+1)
	case "uninstall":
		s.uninstalled = append(s.uninstalled, args...)
	case "version":
		s.kubernetes = args[0]
	case "deny":
		s.denied = append(s.denied, strings.Join(args, " "))
	case "show":
		ts.Check(json.NewEncoder(ts.Stdout()).Encode(s.objects[s.index(args[0], "", args[1])]))
	case "annotation":
		o := s.objects[s.index(claim.Plural, "", args[0])]
		fmt.Fprintf(ts.Stdout(), "%v\nmanager: %s\n", o.Get("metadata", "annotations", claim.Group+"/"+args[1]), s.manager)
	default:
		ts.Fatalf("unknown command cluster %s", command)
	}
}

// readStandInObjects reads YAML streams. It fills in the apiVersion and the
// namespace team-a. A Secret has stringData, or gzip: {KEY: FILE}, which with
// half: 0 or 1 is one of two parts.
func readStandInObjects(ts *testscript.TestScript, files []string) []resource.Object {
	var objects []resource.Object
	for _, file := range files {
		for doc := range strings.SplitSeq(ts.ReadFile(file), "\n---\n") {
			var o resource.Object
			if ts.Check(yaml.Unmarshal([]byte(doc), &o)); o == nil {
				continue
			}
			for apiVersion, kinds := range standInKinds {
				namespaced := slices.Contains(kinds, o.Text("kind"))
				if namespaced || slices.Contains(kinds, "*"+o.Text("kind")) {
					o["apiVersion"] = apiVersion
				}
				if namespaced && o.Text("metadata", "namespace") == "" {
					o.Set("team-a", "metadata", "namespace")
				}
			}
			encodeSecret(ts, o)
			objects = append(objects, o)
		}
	}
	return objects
}

func encodeSecret(ts *testscript.TestScript, o resource.Object) {
	for key := range o.Map("stringData") {
		o.Set(base64.StdEncoding.EncodeToString([]byte(o.Text("stringData", key))), "data", key)
	}
	for key := range o.Map("gzip") {
		zipped := gzipped(ts.ReadFile(o.Text("gzip", key)))
		if half := len(zipped) / 2; o["half"] != nil {
			zipped = [][]byte{zipped[:half], zipped[half:]}[o.Int("half")]
		}
		o.Set(base64.StdEncoding.EncodeToString(zipped), "data", key)
	}
	delete(o, "stringData")
}
