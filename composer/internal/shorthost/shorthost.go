// Package shorthost finds host names that have no dot. In a pod such a name is
// that of a Service in the pod's own namespace, so it means another server in each.
package shorthost

import (
	"regexp"
	"strings"
	"unicode"
)

var (
	hostAndPort = regexp.MustCompile(`^([a-z][-a-z0-9]*)(:[0-9]+)?$`)
	// namesHost tells a host from any other word, such as a database's name, where no URL or port does.
	namesHost = regexp.MustCompile(`(?i)host|endpoint|addr|server|service|broker`)
)

// In returns the short host names in an output's text, which may be a host, an address, a URL, or a list of those.
func In(output, text string) []string {
	var hosts []string
	for _, word := range strings.FieldsFunc(text, func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune(`,;"'[]{}`, r) }) {
		isHost := namesHost.MatchString(output)
		if _, rest, isURL := strings.Cut(word, "://"); isURL {
			word, isHost = rest[:strings.IndexAny(rest+"/", "/?#")], true
		} else if key, value, isPair := strings.Cut(word, "="); isPair {
			word, isHost = value, namesHost.MatchString(key)
		}
		word = word[strings.LastIndex(word, "@")+1:]
		// A type's template may have a reference in place of the port.
		if host, _, hasPort := strings.Cut(word, ":$("); hasPort {
			word, isHost = host, true
		}
		word, _, _ = strings.Cut(word, "/")
		if m := hostAndPort.FindStringSubmatch(word); m != nil && (isHost || m[2] != "") {
			hosts = append(hosts, m[1])
		}
	}
	return hosts
}
