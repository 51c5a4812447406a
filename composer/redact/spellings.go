package redact

import (
	"encoding/base64"
	"encoding/json"
	"net/url"
	"regexp"
	"strconv"
	"strings"
)

// spellings returns the forms in which programs print a value.
func spellings(value string) []string {
	forms := []string{value}
	if strings.ContainsFunc(value, needsEscape) {
		unquoted := func(quoted string) string { return quoted[1 : len(quoted)-1] }
		forHTML, _ := json.Marshal(value) // A string always encodes.
		query := url.QueryEscape(value)
		forms = append(forms,
			unquoted(string(forHTML)), unquoted(string(encode(value))), unquoted(strconv.Quote(value)),
			query, strings.ReplaceAll(query, "+", "%20"), url.PathEscape(value), url.User(value).String())
		forms = append(forms, strings.Split(value, "\n")...)
	}
	// The padding tells something of a value's length, so it is masked too.
	for _, enc := range []*base64.Encoding{base64.StdEncoding, base64.URLEncoding, base64.RawStdEncoding, base64.RawURLEncoding} {
		forms = append(forms, enc.EncodeToString([]byte(value)))
	}
	return forms
}

func needsEscape(r rune) bool {
	return (r < 'a' || r > 'z') && (r < 'A' || r > 'Z') && (r < '0' || r > '9')
}

// credential matches the names of the query parameters that hold one, as in a JDBC or a signed URL.
var credential = regexp.MustCompile(`(?i)pass|pwd|secret|token|key|sig`)

// passwordsIn returns the passwords of a URL, as they are written and as they are meant.
// It does not use url.Parse, which refuses the URL of a module that forgot to escape one.
func passwordsIn(word string) []string {
	_, rest, isURL := strings.Cut(word, "://")
	if !isURL {
		return nil
	}
	var passwords []string
	// The host follows the first @, unless the password has one.
	for _, at := range []int{strings.Index(rest, "@"), strings.LastIndex(rest, "@")} {
		if _, written, ok := strings.Cut(rest[:max(at, 0)], ":"); ok {
			meant, _ := url.PathUnescape(written) // What is not escaped properly is meant as it is written.
			passwords = append(passwords, written, meant)
		}
	}
	_, query, _ := strings.Cut(rest, "?")
	for parameter := range strings.SplitSeq(query, "&") {
		if name, written, ok := strings.Cut(parameter, "="); ok && credential.MatchString(name) {
			meant, _ := url.QueryUnescape(written) // Likewise.
			passwords = append(passwords, written, meant)
		}
	}
	return passwords
}
