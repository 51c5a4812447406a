package redact_test

import (
	"testing"

	. "github.com/onsi/gomega"

	"github.com/purlin-dev/purlin/composer/redact"
)

func TestEscaped(t *testing.T) {
	for name, c := range map[string]struct{ text, want string }{
		"text":            {"größe ✓\nnext", "größe ✓\nnext"},
		"reordering":      {"a\u202eb", `a\u202eb`},
		"controls":        {"\x1b[2J\r\x7f\u009b", `\u001b[2J\u000d\u007f\u009b`},
		"blanks":          {"\u00a0\u200b\ufeff\u3164", `\u00a0\u200b\ufeff\u3164`},
		"beyond the base": {"\U000e0041", `\udb40\udc41`},
	} {
		t.Run(name, func(t *testing.T) { NewWithT(t).Expect(redact.Escaped(c.text)).To(Equal(c.want)) })
	}
}
