package moto

import (
	"bytes"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
)

// A recorder stands in front of moto, which enforces no policy, and notes the IAM action that each request would need.
type recorder struct {
	url     string
	mu      sync.Mutex
	actions map[string]bool
}

func startRecorder(t testing.TB, moto string) *recorder {
	r := &recorder{actions: map[string]bool{}}
	proxy := &httputil.ReverseProxy{Rewrite: func(p *httputil.ProxyRequest) { p.Out.URL.Scheme, p.Out.URL.Host = "http", moto }}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		body, _ := io.ReadAll(req.Body) // If it is cut short, moto refuses it.
		req.Body = io.NopCloser(bytes.NewReader(body))
		r.mu.Lock()
		r.actions[actionOf(req, string(body))] = true
		r.mu.Unlock()
		proxy.ServeHTTP(w, req)
	}))
	t.Cleanup(server.Close)
	r.url = server.URL
	return r
}

// Actions returns the IAM actions, such as "ec2:CreateVpc", of the requests that were made under Env.
func (c *Cloud) Actions() []string {
	c.recorder.mu.Lock()
	defer c.recorder.mu.Unlock()
	return slices.Sorted(maps.Keys(c.recorder.actions))
}

var signedFor = regexp.MustCompile(`/([^/]+)/aws4_request`)

// actionOf returns a request's IAM action or, for one that it does not know, words that no policy has.
func actionOf(req *http.Request, body string) string {
	unknown := req.Method + " " + req.URL.String()
	match := signedFor.FindStringSubmatch(req.Header.Get("Authorization"))
	if match == nil {
		return unknown
	}
	service := match[1]
	if _, operation, ok := strings.Cut(req.Header.Get("X-Amz-Target"), "."); ok {
		return service + ":" + operation
	}
	if service != "s3" {
		form, _ := url.ParseQuery(body)
		return service + ":" + form.Get("Action")
	}
	if action := s3Action(req); action != "" {
		return "s3:" + action
	}
	return unknown
}

// s3Settings gives the name by which IAM knows each setting of a bucket.
var s3Settings = map[string]string{
	"accelerate": "AccelerateConfiguration", "acl": "BucketAcl", "cors": "BucketCORS", "encryption": "EncryptionConfiguration",
	"lifecycle": "LifecycleConfiguration", "logging": "BucketLogging", "object-lock": "BucketObjectLockConfiguration",
	"ownershipControls": "BucketOwnershipControls", "policy": "BucketPolicy", "publicAccessBlock": "BucketPublicAccessBlock",
	"replication": "ReplicationConfiguration", "requestPayment": "BucketRequestPayment", "tagging": "BucketTagging",
	"versioning": "BucketVersioning", "website": "BucketWebsite",
}

// s3Action is for the one service whose requests do not name their operation.
func s3Action(req *http.Request) string {
	query := req.URL.Query()
	switch {
	case strings.HasPrefix(req.URL.Path, "/v20180820/tags/"):
		return map[string]string{"GET": "ListTagsForResource", "POST": "TagResource", "DELETE": "UntagResource"}[req.Method]
	case query.Has("versions"):
		return "ListBucketVersions"
	case query.Has("delete"):
		return "DeleteObjectVersion"
	case query.Has("policy") && req.Method == http.MethodDelete:
		return "DeleteBucketPolicy"
	case len(query) == 0 && !strings.Contains(strings.Trim(req.URL.Path, "/"), "/"):
		return map[string]string{"PUT": "CreateBucket", "HEAD": "ListBucket", "DELETE": "DeleteBucket"}[req.Method]
	}
	for key, setting := range s3Settings {
		switch {
		case !query.Has(key):
		case req.Method == http.MethodGet:
			return "Get" + setting
		default:
			return "Put" + setting // To delete a setting takes the right to put it.
		}
	}
	return ""
}
