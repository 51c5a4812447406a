// Package monitoring tests the function's metrics, the alert rules and the dashboard with promtool. It needs no cluster.
package monitoring
