// Command server answers GET /KEY with that object of the S3 bucket named by $BUCKET.
//
// It listens on $PORT, or 8080, and on the address in $HOST, or all. It reads the standard AWS variables: the region,
// the endpoints, and either an access key or the web identity of a ServiceAccount with a role.
// It needs only the standard library; a program that does more with AWS should use the SDK.
package main

import (
	"cmp"
	"context"
	"errors"
	"io"
	"log"
	"net"
	"net/http"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"
	"time"
)

func main() {
	if err := run(); err != nil {
		log.Fatal(err)
	}
}

func run() error {
	b, err := newBucket(os.Getenv)
	if err != nil {
		return err
	}
	server := &http.Server{
		Addr:              net.JoinHostPort(os.Getenv("HOST"), cmp.Or(os.Getenv("PORT"), "8080")),
		Handler:           handler(b),
		ReadHeaderTimeout: 10 * time.Second,
	}
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM, os.Interrupt)
	defer stop()
	failed := make(chan error, 1)
	go func() { failed <- server.ListenAndServe() }()
	log.Printf("serving bucket %s on %s", os.Getenv("BUCKET"), server.Addr)

	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	ctx, cancel := context.WithTimeout(context.Background(), 20*time.Second)
	defer cancel()
	return server.Shutdown(ctx)
}

func handler(b *bucket) http.Handler {
	mux := http.NewServeMux()
	// The root is for probes. Passed on to S3, it would list the bucket.
	mux.HandleFunc("GET /{$}", func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, "Hello. Ask for /KEY to read an object.\n")
	})
	mux.HandleFunc("GET /{key...}", func(w http.ResponseWriter, r *http.Request) {
		key := r.PathValue("key")
		// The mux cleans a path, but not one that is escaped; a proxy on the way to S3 might, and leave the bucket.
		if slices.ContainsFunc(strings.Split(key, "/"), func(s string) bool { return s == "" || s == "." || s == ".." }) {
			http.NotFound(w, r)
			return
		}
		object, err := b.get(r.Context(), key)
		if errors.Is(err, errNoSuchKey) {
			http.NotFound(w, r)
			return
		}
		if err != nil {
			log.Printf("cannot get %q: %v", key, err)
			http.Error(w, "cannot read the bucket", http.StatusBadGateway)
			return
		}
		defer object.Body.Close()
		for _, name := range []string{"Content-Type", "Content-Length", "Content-Encoding", "ETag", "Last-Modified"} {
			if value := object.Header.Get(name); value != "" {
				w.Header().Set(name, value)
			}
		}
		if _, err := io.Copy(w, object.Body); err != nil {
			log.Printf("cannot send %q: %v", key, err)
		}
	})
	return mux
}
