// Command server is the workload of the tests on a real node. Like many real servers, it exits at once on SIGTERM.
//
// It listens on $PORT, or 8080. At / it answers with $VERSION, and at /process with its arguments and environment.
// At /peer it answers as the server at the address $PEER does.
// At /first/<path> it answers with the file /<path>, which it first writes with the query if there is none.
// With $FAIL, it prints that and exits with 3. With $DONE, it exits with 0, as a job does.
// With the arguments "smoke <address>", it is a job that fails if the server at that address answers "wrong".
// With $HOLD, /ready fails until /open has been asked for. With the argument "job", /open ends it with 0.
package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httputil"
	"net/url"
	"os"
	"strings"
	"sync/atomic"
)

func main() {
	if message := os.Getenv("FAIL"); message != "" {
		fmt.Println(message)
		os.Exit(3)
	}
	if os.Getenv("DONE") != "" {
		return
	}
	if len(os.Args) == 3 && os.Args[1] == "smoke" {
		check(os.Args[2])
		return
	}
	http.HandleFunc("/", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, os.Getenv("VERSION")) })
	http.HandleFunc("/process", func(w http.ResponseWriter, _ *http.Request) {
		env := map[string]string{}
		for _, entry := range os.Environ() {
			name, value, _ := strings.Cut(entry, "=")
			env[name] = value
		}
		_ = json.NewEncoder(w).Encode(map[string]any{"args": os.Args[1:], "env": env})
	})
	http.Handle("/peer", http.StripPrefix("/peer", httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: os.Getenv("PEER")})))
	http.HandleFunc("/first/{path...}", func(w http.ResponseWriter, r *http.Request) {
		path := "/" + r.PathValue("path")
		if _, err := os.Stat(path); err != nil {
			_ = os.WriteFile(path, []byte(r.URL.RawQuery), 0o600) // A failure shows as a file that is not found.
		}
		http.ServeFile(w, r, path)
	})
	handleHold()
	log.Fatal(http.ListenAndServe(":"+cmp.Or(os.Getenv("PORT"), "8080"), nil))
}

func handleHold() {
	var open atomic.Bool
	http.HandleFunc("/ready", func(w http.ResponseWriter, _ *http.Request) {
		if os.Getenv("HOLD") != "" && !open.Load() {
			w.WriteHeader(http.StatusServiceUnavailable)
		}
	})
	http.HandleFunc("/open", func(w http.ResponseWriter, _ *http.Request) {
		open.Store(true)
		if len(os.Args) == 2 && os.Args[1] == "job" {
			w.Header().Set("Content-Length", "0")
			_ = http.NewResponseController(w).Flush() // The caller notices a lost answer.
			os.Exit(0)
		}
	})
}

func check(address string) {
	rsp, err := http.Get("http://" + address)
	if err != nil {
		log.Fatal(err)
	}
	body, err := io.ReadAll(rsp.Body)
	if _ = rsp.Body.Close(); err != nil || string(body) == "wrong" {
		log.Fatalf("%s answers %q: %v", address, body, err)
	}
}
