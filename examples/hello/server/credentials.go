package main

import (
	"cmp"
	"context"
	"encoding/xml"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"strings"
	"sync"
	"time"
)

type credentials struct {
	AccessKeyID     string `xml:"AccessKeyId"`
	SecretAccessKey string
	SessionToken    string
	Expiration      time.Time
}

// credentialSource prefers an access key to a web identity, as the AWS SDKs do.
func credentialSource(env func(string) string, sts string) (func(context.Context) (credentials, error), error) {
	key := credentials{AccessKeyID: env("AWS_ACCESS_KEY_ID"), SecretAccessKey: env("AWS_SECRET_ACCESS_KEY"), SessionToken: env("AWS_SESSION_TOKEN")}
	if key.AccessKeyID != "" && key.SecretAccessKey != "" {
		return func(context.Context) (credentials, error) { return key, nil }, nil
	}
	w := &webIdentity{sts: sts, role: env("AWS_ROLE_ARN"), tokenFile: env("AWS_WEB_IDENTITY_TOKEN_FILE"), session: cmp.Or(env("AWS_ROLE_SESSION_NAME"), "hello")}
	if w.role == "" || w.tokenFile == "" {
		return nil, errors.New("no credentials: set AWS_ROLE_ARN and AWS_WEB_IDENTITY_TOKEN_FILE, or AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY")
	}
	return w.credentials, nil
}

// A webIdentity trades a ServiceAccount's token for a role's credentials, and keeps them until they near their end.
type webIdentity struct {
	sts, role, tokenFile, session string

	mu      sync.Mutex
	current credentials
}

func (w *webIdentity) credentials(ctx context.Context) (credentials, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if time.Until(w.current.Expiration) < 5*time.Minute {
		c, err := w.assumeRole(ctx)
		if err != nil {
			return credentials{}, fmt.Errorf("cannot assume %s: %w", w.role, err)
		}
		w.current = c
	}
	return w.current, nil
}

func (w *webIdentity) assumeRole(ctx context.Context) (credentials, error) {
	// The kubelet rotates the token, so it is read anew each time.
	token, err := os.ReadFile(w.tokenFile)
	if err != nil {
		return credentials{}, err
	}
	form := url.Values{
		"Action": {"AssumeRoleWithWebIdentity"}, "Version": {"2011-06-15"},
		"RoleArn": {w.role}, "RoleSessionName": {w.session}, "WebIdentityToken": {strings.TrimSpace(string(token))},
	}
	ctx, cancel := context.WithTimeout(ctx, 30*time.Second)
	defer cancel()
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, w.sts+"/", strings.NewReader(form.Encode()))
	if err != nil {
		return credentials{}, err
	}
	req.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	res, err := send(req)
	if err != nil {
		return credentials{}, err
	}
	defer res.Body.Close()
	var result struct {
		Credentials credentials `xml:"AssumeRoleWithWebIdentityResult>Credentials"`
	}
	err = xml.NewDecoder(res.Body).Decode(&result)
	return result.Credentials, err
}
