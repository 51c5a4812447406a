package engine

import (
	"testing"

	. "github.com/onsi/gomega"
)

func TestDecide(t *testing.T) {
	const yes, no = true, false
	for facts, want := range map[[3]bool]action{
		{yes, yes, yes}: release,
		{yes, yes, no}:  release,
		{yes, no, yes}:  hold,
		{no, yes, yes}:  hold,
		{no, no, yes}:   hold,
		{yes, no, no}:   wait,
		{no, yes, no}:   wait,
		{no, no, no}:    wait,
	} {
		NewWithT(t).Expect(decide(facts[0], facts[1], facts[2])).To(Equal(want), "%v", facts)
	}
}
