package redact_test

import (
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/purlin-dev/purlin/composer/redact"
)

func TestClean(t *testing.T) {
	const password = `p@ss w/"rd<`
	for name, c := range map[string]struct {
		values     []string
		text, want string
	}{
		"as it is":                        {[]string{password}, `is p@ss w/"rd<.`, "is X."},
		"in a query":                      {[]string{password}, "?p=p%40ss+w%2F%22rd%3C&", "?p=X&"},
		"in a URL":                        {[]string{password}, "//app:p%40ss%20w%2F%22rd%3C@db", "//app:X@db"},
		"in JSON":                         {[]string{password}, `{"p":"p@ss w/\"rd\u003c"}`, `{"p":"X"}`},
		"quoted":                          {[]string{password}, `"p@ss w/\"rd<"`, `"X"`},
		"in base64":                       {[]string{"hunter2"}, "aHVudGVyMg== aHVudGVyMg", "X X"},
		"in JSON, not for HTML":           {[]string{"a<\x01b"}, `"a<\u0001b"`, `"X"`},
		"a line with a tab":               {[]string{"user\tapp\npassword\thunter2"}, "cannot parse password\thunter2", "cannot parse X"},
		"wrapped by Terraform":            {[]string{password}, "│ got p@ss\n│ w/\"rd< again", "│ got X again"},
		"split by a colour":               {[]string{"hunter2"}, "hun\x1b[31mter2", "X"},
		"one line of a key":               {[]string{"BEGIN\nMIIEvQIBADAN\nEND"}, "bad block MIIEvQIBADAN", "bad block X"},
		"an element of a list":            {[]string{`["first-key", {"pin": 123456}]`}, "first-key 123456", "X X"},
		"the password of a URL":           {[]string{"postgres://app:hunter%32@db/app"}, "password hunter2 for app", "password X for app"},
		"a URL's password, escaped":       {[]string{"postgres://app:p%40ss%2Fword@db/app"}, "p@ss/word p%40ss%2Fword", "X X"},
		"a URL's password, never escaped": {[]string{"postgres://app:p#ss/w@rd@db/app"}, "bad p#ss/w@rd for db", "bad X for db"},
		"a URL's password, in its query":  {[]string{"jdbc:postgresql://db/app?user=shop&password=hunter2"}, "shop:hunter2", "shop:X"},
		"a URL in a file":                 {[]string{"url: redis://:hunter2@cache\nsize: 1"}, "AUTH hunter2", "AUTH X"},
		"a URL in JSON":                   {[]string{` {"url": "redis://:hunter2@cache"}`}, "AUTH hunter2", "AUTH X"},
		"the first word alone":            {[]string{"open sesame"}, "open the door, opensesame", "open the door, opensesame"},
		"two that overlap":                {[]string{"abcdef", "defghi"}, "-abcdefghi-", "-X-"},
		"part of the mask":                {[]string{"hunter2", "sens"}, "hunter2", "X"},
		"not UTF-8":                       {[]string{"ab\xff cd"}, "=ab\xff cd", "=X"},
		"too short to search":             {[]string{"a", ""}, "a cat", "a cat"},
	} {
		t.Run(name, func(t *testing.T) {
			var s redact.Set
			for _, v := range c.values {
				s.Add(v)
			}
			NewWithT(t).Expect(s.Clean(c.text)).To(Equal(strings.ReplaceAll(c.want, "X", redact.Mask)))
		})
	}
}

func TestCleanJSON(t *testing.T) {
	var s redact.Set
	for _, v := range []string{"hunter2", `a"b<c`, "731"} {
		s.Add(v)
	}
	for name, c := range map[string]struct{ value, want string }{
		"inside a string":    {`"//app:hunter2@db?a&b"`, `"//app:X@db?a&b"`},
		"escaped":            {`"a\"b\u003cc"`, `"X"`},
		"deep inside":        {`{"a":[1.50,{"b":"hunter2"}],"c":true}`, `{"a":[1.50,{"b":"X"}],"c":true}`},
		"a key":              {`{"hunter2":1,"731":2}`, `{"X":"X"}`},
		"a short one, whole": {`[731,"731",7310]`, `["X","X",7310]`},
		"nothing to mask":    {`{"b": "a\tb", "a": 1e3}`, `{"b": "a\tb", "a": 1e3}`},
	} {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			got := s.CleanJSON([]byte(c.value))
			g.Expect(string(got)).To(Equal(strings.ReplaceAll(c.want, "X", redact.Mask)))
			g.Expect(redact.HasMask(got)).To(Equal(c.want != c.value))
		})
	}
}

// BenchmarkOutputs is what a settled claim with one database pays on each call.
func BenchmarkOutputs(b *testing.B) {
	for b.Loop() {
		var s redact.Set
		s.Add("x7Kq92LmZp04VbnR8sTw3YhD")
		for _, v := range []string{`"shop.abc.eu-west-1.rds.amazonaws.com"`, `5432`, `"shop"`, `"app"`} {
			s.CleanJSON([]byte(v))
		}
	}
}

func TestPrintable(t *testing.T) {
	for name, c := range map[string]struct{ text, want string }{
		"text":                 {"größe ✓\nnext", "größe ✓\nnext"},
		"colour and movement":  {"\x1b[1;31ma\x1b[0m\x1b[2Jb", "ab"},
		"a terminal's command": {"\x1b]0;title\aa\x1b]8;;link\x1b\\b", "ab"},
		"a lone escape":        {"a\x1bb", "ab"},
		"overwriting":          {"a\rb\bc\x7f", "abc"},
		"eight-bit controls":   {"a\u009bb\x9b", "ab\ufffd"},
		"reordering":           {"a\u202eb\u200b\u2028", "ab"},
		"a tab":                {"a\tb", "a b"},
	} {
		t.Run(name, func(t *testing.T) { NewWithT(t).Expect(redact.Printable(c.text)).To(Equal(c.want)) })
	}
}

func TestAMessageWithAShortValueIsWithheld(t *testing.T) {
	var s redact.Set
	for _, v := range []string{"731", "app\n", `{"k": "x!"}`, "hunter2", " "} {
		s.Add(v)
	}
	g := NewWithT(t)
	for _, message := range []string{"731", "bad pin731.", "apply as app", `got "x!y"`} {
		g.Expect(s.Withhold(message)).To(Equal(redact.Withheld), message)
	}
	for _, message := range []string{"", "cannot apply 17310 mappings"} {
		g.Expect(s.Withhold(message)).To(Equal(message))
	}
}
