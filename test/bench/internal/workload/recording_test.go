package workload

import (
	"testing"

	. "github.com/onsi/gomega"
)

func TestRecordingsAreSettled(t *testing.T) {
	for _, buckets := range Sizes {
		g := NewWithT(t)
		call, err := Load(t.Context(), buckets)
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(call.Status().Nodes).To(HaveLen(buckets + 1))
		g.Expect(call.Response.GetResults()).To(BeEmpty())
	}
}
