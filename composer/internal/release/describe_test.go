package release

import (
	"strings"
	"testing"

	. "github.com/onsi/gomega"
)

func TestOneLineRemovesSensitiveValues(t *testing.T) {
	p := &pass{secrets: []string{`s3cr et/"+`, "line one\nline two"}}
	cases := map[string]struct{ text, want string }{
		"AsItIs":     {`Error: bad s3cr et/"+`, "bad (sensitive)"},
		"Quoted":     {`Error: bad "s3cr et/\"+"`, `bad "(sensitive)"`},
		"InAURL":     {"Error: u:s3cr%20et%2F%22%2B@h s3cr+et%2F%22%2B", "u:(sensitive)@h (sensitive)"},
		"Base64":     {"Error: czNjciBldC8iKw==", "(sensitive)"},
		"Wrapped":    {"Error: x\n\nbad s3cr\net/\"+", "x: bad (sensitive)"},
		"OneLineOf":  {"Error: line two", "(sensitive)"},
		"AtTheLimit": {strings.Repeat("x", 295) + `s3cr et/"+`, strings.Repeat("x", 295) + "(sens..."},
		"Escapes":    {"Error: \x1b[31mred", "[31mred"},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) { NewWithT(t).Expect(p.oneLine(tc.text)).To(Equal(tc.want)) })
	}
}
