package cli

import (
	"log/slog"
	"math"
	"os"
	"runtime"
	"runtime/debug"

	"github.com/spf13/cobra"

	"github.com/purlin-dev/purlin/function"
)

const maxCacheMiB = 1 << 20

func newServe() *cobra.Command {
	var o function.Options
	var verbose bool
	var cacheMiB int
	cmd := &cobra.Command{
		Use:     "serve",
		GroupID: groupCluster,
		Short:   "Serve the composition function to Crossplane",
		Long: `Serve runs the composition function. The Function's pod does this for you, so
run it yourself only to develop. It has no credentials and keeps no state.

To change a flag in a cluster, give it as an argument in the
DeploymentRuntimeConfig function-purlin, in install/function.yaml. As "purlin
package" writes it, the pod requests 100m of CPU and 256 MiB, and is limited to
1 GiB. It meets the restricted Pod Security level, with a read-only image and no
ServiceAccount token. Its port named metrics serves /metrics.`,
		Example: "  purlin serve --insecure --address 127.0.0.1:9443 --metrics-address ''",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if !o.Insecure && o.TLSCertsDir == "" {
				return usagef("serving needs --tls-certs-dir, or --insecure for development")
			}
			if cacheMiB < 1 || cacheMiB > maxCacheMiB {
				return usagef("--cache-mib must be from 1 to %d", maxCacheMiB)
			}
			level := slog.LevelInfo
			if verbose {
				level = slog.LevelDebug
			}
			log := slog.New(slog.NewJSONHandler(cmd.ErrOrStderr(), &slog.HandlerOptions{Level: level}))
			defer runtime.KeepAlive(tuneCollector())
			return function.New(log, function.WithCacheBytes(cacheMiB<<20)).Serve(cmd.Context(), o)
		},
	}
	f := cmd.Flags()
	f.StringVar(&o.Address, "address", ":9443", "where to listen for gRPC")
	f.StringVar(&o.TLSCertsDir, "tls-certs-dir", os.Getenv("TLS_SERVER_CERTS_DIR"), "folder with tls.crt, tls.key and ca.crt")
	f.BoolVar(&o.Insecure, "insecure", false, "serve without TLS")
	f.StringVar(&o.MetricsAddress, "metrics-address", ":8080", "where to serve metrics, or ''")
	f.IntVar(&cacheMiB, "cache-mib", function.DefaultCacheBytes>>20, "most memory for expanded claims")
	f.BoolVarP(&verbose, "debug", "d", false, "log every call")
	return cmd
}

// tuneCollector suits the garbage collector to a server whose heap is either
// tiny or mostly cache, unless GOGC is set. The heap may grow by a quarter, and by
// a quarter of the ballast that is returned, which is never touched and so takes no memory.
func tuneCollector() []byte {
	const percent, ballast = 25, 64 << 20
	if os.Getenv("GOMEMLIMIT") == "" {
		debug.SetMemoryLimit(math.MaxInt64) // The cache may be larger than a command's limit.
	}
	if os.Getenv("GOGC") != "" {
		return nil
	}
	debug.SetGCPercent(percent)
	return make([]byte, ballast)
}
