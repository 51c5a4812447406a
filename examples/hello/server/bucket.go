package main

import (
	"cmp"
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"
)

var errNoSuchKey = errors.New("no such key")

type bucket struct {
	url, region string
	credentials func(context.Context) (credentials, error)
}

func newBucket(env func(string) string) (*bucket, error) {
	name, region := env("BUCKET"), cmp.Or(env("AWS_REGION"), env("AWS_DEFAULT_REGION"))
	if name == "" {
		return nil, errors.New("BUCKET is not set")
	}
	if region == "" {
		return nil, errors.New("AWS_REGION is not set")
	}
	endpoint := func(service string) string {
		return strings.TrimSuffix(cmp.Or(
			env("AWS_ENDPOINT_URL_"+strings.ToUpper(service)),
			env("AWS_ENDPOINT_URL"),
			"https://"+service+"."+region+".amazonaws.com",
		), "/")
	}
	source, err := credentialSource(env, endpoint("sts"))
	if err != nil {
		return nil, err
	}
	return &bucket{url: endpoint("s3") + "/" + name, region: region, credentials: source}, nil
}

// get returns S3's response for an object. The caller closes its body.
func (b *bucket) get(ctx context.Context, key string) (*http.Response, error) {
	c, err := b.credentials(ctx)
	if err != nil {
		return nil, err
	}
	// S3 signs a path in which all but unreserved characters and slashes are escaped.
	path := strings.NewReplacer("+", "%20", "%2F", "/").Replace(url.QueryEscape(key))
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, b.url+"/"+path, nil)
	if err != nil {
		return nil, err
	}
	sign(req, c, b.region, time.Now())
	return send(req)
}

// sign adds an AWS Signature Version 4 to an S3 request that has no query and no body.
func sign(req *http.Request, c credentials, region string, now time.Time) {
	stamp, payload := now.UTC().Format("20060102T150405Z"), fmt.Sprintf("%x", sha256.Sum256(nil))
	names, headers := "host", "host:"+req.Host+"\n"
	// In the order of their names, as the signature demands.
	for _, h := range [][2]string{{"x-amz-content-sha256", payload}, {"x-amz-date", stamp}, {"x-amz-security-token", c.SessionToken}} {
		if h[1] != "" {
			req.Header.Set(h[0], h[1])
			names, headers = names+";"+h[0], headers+h[0]+":"+h[1]+"\n"
		}
	}
	canonical := strings.Join([]string{req.Method, req.URL.EscapedPath(), "", headers, names, payload}, "\n")
	scope := stamp[:8] + "/" + region + "/s3/aws4_request"
	toSign := fmt.Sprintf("AWS4-HMAC-SHA256\n%s\n%s\n%x", stamp, scope, sha256.Sum256([]byte(canonical)))

	sum := []byte("AWS4" + c.SecretAccessKey)
	for _, part := range append(strings.Split(scope, "/"), toSign) {
		mac := hmac.New(sha256.New, sum)
		mac.Write([]byte(part))
		sum = mac.Sum(nil)
	}
	req.Header.Set("Authorization", fmt.Sprintf("AWS4-HMAC-SHA256 Credential=%s/%s, SignedHeaders=%s, Signature=%x", c.AccessKeyID, scope, names, sum))
}

// send returns a successful response, or AWS's code for the failure. The rest of an error can hold credentials.
func send(req *http.Request) (*http.Response, error) {
	res, err := http.DefaultClient.Do(req)
	if err != nil || res.StatusCode == http.StatusOK {
		return res, err
	}
	defer res.Body.Close()
	var failure struct {
		S3  string `xml:"Code"`
		STS string `xml:"Error>Code"`
	}
	_ = xml.NewDecoder(io.LimitReader(res.Body, 1<<16)).Decode(&failure) // The status says enough without a code.
	if failure.S3 == "NoSuchKey" {
		return nil, errNoSuchKey
	}
	return nil, fmt.Errorf("%s: %s", res.Status, cmp.Or(failure.S3, failure.STS, "no error code"))
}
