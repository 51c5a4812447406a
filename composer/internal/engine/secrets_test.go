package engine

import (
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/purlin-dev/purlin/composer/redact"
)

func TestOneLineRemovesSensitiveValues(t *testing.T) {
	var v view
	v.secrets.all.Add(`s3cr et/"+`)
	v.secrets.all.Add("line one\nline two")
	v.secrets.all.Add("731")
	cases := map[string]struct{ text, want string }{
		"AsItIs":     {`Error: bad s3cr et/"+`, "bad (sensitive)"},
		"Quoted":     {`Error: bad "s3cr et/\"+"`, `bad "(sensitive)"`},
		"InAURL":     {"Error: u:s3cr%20et%2F%22%2B@h s3cr+et%2F%22%2B", "u:(sensitive)@h (sensitive)"},
		"Base64":     {"Error: czNjciBldC8iKw==", "(sensitive)"},
		"Wrapped":    {"Error: x\n\nbad s3cr\net/\"+", "x: bad (sensitive)"},
		"OneLineOf":  {"Error: line two", "(sensitive)"},
		"AtTheLimit": {strings.Repeat("x", 295) + `s3cr et/"+`, strings.Repeat("x", 295) + "(sens..."},
		"Short":      {"Error: bad pin 731", redact.Withheld},
		"Escapes":    {"Error: \x1b[31mred", "red"},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) { NewWithT(t).Expect(v.oneLine(tc.text)).To(Equal(tc.want)) })
	}
}
