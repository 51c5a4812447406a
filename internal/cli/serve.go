package cli

import (
	"log/slog"
	"os"

	"github.com/spf13/cobra"

	"github.com/purlin-dev/purlin/function"
)

func newServe() *cobra.Command {
	var o function.Options
	var debug bool
	cmd := &cobra.Command{
		Use:     "serve",
		GroupID: groupCluster,
		Short:   "Serve the composition function to Crossplane",
		Example: "  purlin serve --insecure --address 127.0.0.1:9443 --metrics-address ''",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if !o.Insecure && o.TLSCertsDir == "" {
				return usagef("serving needs --tls-certs-dir, or --insecure for development")
			}
			level := slog.LevelInfo
			if debug {
				level = slog.LevelDebug
			}
			log := slog.New(slog.NewJSONHandler(cmd.ErrOrStderr(), &slog.HandlerOptions{Level: level}))
			return function.New(log).Serve(cmd.Context(), o)
		},
	}
	f := cmd.Flags()
	f.StringVar(&o.Address, "address", ":9443", "where to listen for gRPC")
	f.StringVar(&o.TLSCertsDir, "tls-certs-dir", os.Getenv("TLS_SERVER_CERTS_DIR"), "folder with tls.crt, tls.key and ca.crt")
	f.BoolVar(&o.Insecure, "insecure", false, "serve without TLS")
	f.StringVar(&o.MetricsAddress, "metrics-address", ":8080", "where to serve metrics, or ''")
	f.BoolVarP(&debug, "debug", "d", false, "log every call")
	return cmd
}
