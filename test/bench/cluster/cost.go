package main

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"time"

	dto "github.com/prometheus/client_model/go"
	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"
	"k8s.io/client-go/rest"

	"github.com/purlin-dev/purlin/test/bench/internal/meter"
)

// A cost is what a plane has used so far, or between two readings.
type cost struct {
	// all is the CPU of every process, with this one, which runs the stand-ins.
	all, apiServer, crossplane, composer time.Duration
	// writes counts requests, also those that change nothing. puts and bytes count what etcd stored.
	writes, puts, bytes float64
}

func (c cost) since(was cost) cost {
	return cost{
		c.all - was.all, c.apiServer - was.apiServer, c.crossplane - was.crossplane, c.composer - was.composer,
		c.writes - was.writes, c.puts - was.puts, c.bytes - was.bytes,
	}
}

// measure returns what work costs. Reading the API server's metrics is dear, so that is kept out of the CPU.
func (f *fleet) measure(ctx context.Context, work func() error) (cost, error) {
	var before, after cost
	if err := errors.Join(f.readCounters(ctx, &before), f.readCPU(&before)); err != nil {
		return cost{}, err
	}
	err := errors.Join(work(), f.readCPU(&after), f.readCounters(ctx, &after))
	return after.since(before), err
}

func (f *fleet) readCPU(c *cost) error {
	c.all = meter.Process(os.Getpid()).CPU()
	shares := map[string]*time.Duration{"kube-apiserver": &c.apiServer, "crossplane": &c.crossplane}
	for _, program := range f.programs {
		shares[filepath.Base(program)] = &c.composer
	}
	for program, share := range shares {
		process, err := meter.Child(program)
		if err != nil {
			return err
		}
		*share += process.CPU()
	}
	return nil
}

func (f *fleet) readCounters(ctx context.Context, c *cost) error {
	admin, err := rest.HTTPClientFor(f.plane.RESTConfig)
	if err != nil {
		return err
	}
	api, err := scrape(ctx, admin, f.plane.RESTConfig.Host)
	if err != nil {
		return err
	}
	for _, series := range api["apiserver_request_total"].GetMetric() {
		if slices.ContainsFunc(series.GetLabel(), isWrite) {
			c.writes += series.GetCounter().GetValue()
		}
	}
	c.puts, c.bytes, err = f.stored(ctx)
	return err
}

func (f *fleet) stored(ctx context.Context) (puts, bytes float64, err error) {
	etcd, err := scrape(ctx, http.DefaultClient, f.plane.Etcd)
	if err != nil {
		return 0, 0, err
	}
	return etcd["etcd_mvcc_put_total"].GetMetric()[0].GetCounter().GetValue(),
		etcd["etcd_debugging_mvcc_total_put_size_in_bytes"].GetMetric()[0].GetGauge().GetValue(), nil
}

func isWrite(label *dto.LabelPair) bool {
	return label.GetName() == "verb" && slices.Contains([]string{"POST", "PUT", "PATCH", "APPLY", "DELETE"}, label.GetValue())
}

func scrape(ctx context.Context, c *http.Client, server string) (map[string]*dto.MetricFamily, error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, server+"/metrics", nil)
	if err != nil {
		return nil, err
	}
	rsp, err := c.Do(req)
	if err != nil {
		return nil, fmt.Errorf("cannot read metrics: %w", err)
	}
	defer rsp.Body.Close()
	parser := expfmt.NewTextParser(model.UTF8Validation)
	return parser.TextToMetricFamilies(rsp.Body)
}
