package site

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httputil"
	"strings"
	"sync"
	"time"
)

const (
	// awsAddress is the one that the catalog names.
	awsAddress = ":8333"

	callerIdentity = `<GetCallerIdentityResponse><GetCallerIdentityResult>
		<Account>123456789012</Account><Arn>arn:aws:iam::123456789012:user/admin</Arn>
	</GetCallerIdentityResult></GetCallerIdentityResponse>`

	// On these words, the provider falls back on S3's older calls for a bucket's tags.
	tagsDenied = `<Error><Code>AccessDenied</Code><Message>
		The caller is not authorized to perform: s3:ListTagsForResource, and is not authorized to perform: s3:TagResource.
	</Message></Error>`
	noReplication = `<Error><Code>ReplicationConfigurationNotFoundError</Code></Error>`
)

// An awsStandIn stands in front of the S3 server, for what the built-in bucket module needs and SeaweedFS lacks. It
// names an account as STS, refuses the newer ways to tag a bucket, reports no replication, and remembers a bucket's
// public access block without enforcing it. Every other request, and so each bucket, policy and object, is the server's.
type awsStandIn struct {
	s3 http.Handler

	// mu lets one request through at a time: of two settings that a bucket gets at once, SeaweedFS can lose one.
	mu           sync.Mutex
	accessBlocks map[string][]byte
}

func (a *awsStandIn) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	a.mu.Lock()
	defer a.mu.Unlock()
	body, err := io.ReadAll(r.Body)
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	r.Body = io.NopCloser(bytes.NewReader(body))
	bucket, accessBlock := r.Host+r.URL.Path, r.URL.Query().Has("publicAccessBlock")
	switch {
	case strings.Contains(r.Header.Get("Authorization"), "/sts/"):
		fmt.Fprint(w, callerIdentity)
	case r.Header.Get("X-Amz-Account-Id") != "":
		http.Error(w, "<ErrorResponse>"+tagsDenied+"</ErrorResponse>", http.StatusForbidden)
	case bytes.HasPrefix(body, []byte("<CreateBucketConfiguration")) && bytes.Contains(body, []byte("<Tags>")):
		http.Error(w, tagsDenied, http.StatusForbidden)
	case r.URL.Query().Has("replication"):
		http.Error(w, noReplication, http.StatusNotFound)
	case accessBlock && r.Method == http.MethodPut:
		a.accessBlocks[bucket] = body
	case accessBlock && r.Method == http.MethodGet:
		_, _ = w.Write(a.accessBlocks[bucket])
	default:
		a.s3.ServeHTTP(w, r)
	}
}

// startAWSStandIn serves until the process ends.
func (s *Site) startAWSStandIn(context.Context) error {
	listener, err := net.Listen("tcp", awsAddress)
	if err != nil {
		return err
	}
	// The Host header stays as it is, since requests are signed with it.
	s3 := &httputil.ReverseProxy{Transport: s.HTTP.Transport, Rewrite: func(r *httputil.ProxyRequest) {
		r.Out.URL.Scheme, r.Out.URL.Host = "https", fmt.Sprint("localhost:", s3Port)
	}}
	certificate, key := s.Certificate()
	server := &http.Server{Handler: &awsStandIn{s3: s3, accessBlocks: map[string][]byte{}}, ReadHeaderTimeout: time.Minute}
	go func() { _ = server.ServeTLS(listener, certificate, key) }()
	return nil
}
