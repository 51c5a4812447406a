package schema

import (
	"cmp"
	_ "crypto/sha256" // An image's digest parses only if its hash is linked in.
	_ "crypto/sha512"
	"fmt"
	"maps"
	"net/netip"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"
	_ "time/tzdata" // The function's image has no zone database.

	"github.com/distribution/reference"
	"github.com/robfig/cron/v3"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/util/validation"
)

// A format is a named check that a catalog asks for with @format or @keys. It
// refuses early, and in plain words, what Kubernetes or a cloud would refuse late.
type format struct {
	// pattern is the part of the check that the API server can repeat.
	pattern string
	check   func(v any) string
}

// Formats returns the names that @format and @keys take.
func Formats() []string { return slices.Sorted(maps.Keys(formats)) }

// FormatPattern returns a pattern that every string of the named format
// matches, or "" if there is none.
func FormatPattern(name string) string { return formats[name].pattern }

const (
	labelPattern     = `^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$`
	subdomainPattern = `^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$`
	imagePattern     = `^([a-zA-Z0-9][-\w.]*(:[0-9]+)?/)?[a-z0-9][-a-z0-9._/]*(:\w[-\w.]{0,127})?(@[-\w+.]+:[0-9a-fA-F]+)?$`
	durationPattern  = `^([0-9]+(\.[0-9]+)?(s|m|h))+$`
)

var fluxVariable = regexp.MustCompile(`\$\{[^}]+\}`)

var objectName = matching(subdomainPattern, "the name of a Kubernetes object: lower-case letters, digits, hyphens and dots").
	and(func(s string) bool { return len(s) <= validation.DNS1123SubdomainMaxLength })

var amount = matching("", "a quantity such as 250m or 512Mi").and(func(s string) bool {
	q, ok := quantity(s)
	return ok && q.Sign() >= 0
}).format()

var formats = map[string]format{
	"name": matching(`^[a-z]([-a-z0-9]{0,38}[a-z0-9])?$`,
		"a name: up to 40 lower-case letters, digits and hyphens, starting with a letter").format(),
	"label": matching(labelPattern, "a name: up to 63 lower-case letters, digits and hyphens").format(),
	"claimName": matching(`^[a-z]([-a-z0-9]{0,61}[a-z0-9])?$`,
		"a name: up to 63 lower-case letters, digits and hyphens, starting with a letter").format(),
	"claimRef": matching(`^([a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?/)?`+labelPattern[1:],
		"a claim's name, or <namespace>/<claim>, in lower-case letters, digits and hyphens").format(),
	// The catalog tells these four apart, to keep claims away from the platform's own.
	"objectName":     objectName.format(),
	"secretName":     objectName.format(),
	"configName":     objectName.format(),
	"serviceAccount": objectName.format(),
	"host": matching(`^(\*\.)?`+subdomainPattern[1:], "a host name in lower case, with no scheme, port or path").
		and(func(s string) bool { _, err := netip.ParseAddr(s); return err != nil && len(s) <= 253 }).format(),
	"envName":    matching(`^[A-Za-z_][-.\w]{0,199}$`, "a variable's name: letters, digits, _, - and dots, not starting with a digit").format(),
	"variable":   matching(`^[A-Za-z_]\w*$`, "a variable's name: letters, digits and _, not starting with a digit").format(),
	"identifier": matching(`^[A-Za-z_][-\w]{0,199}$`, "an identifier: letters, digits, _ and -, not starting with a digit").format(),
	"address":    matching(`^[A-Za-z_][^\s]*$`, "a resource address such as aws_s3_bucket.logs").format(),
	"image":      matching(imagePattern, "an image such as ghcr.io/acme/web:1.2.0, with its repository in lower case").and(isImage).format(),
	"urlPath": matching(`^/[^\s]*$`, "a URL path that starts with /").
		and(func(s string) bool { return !strings.Contains(s, "//") && !climbs(s) }).format(),
	// What both an Ingress and an HTTPRoute take, so that a claim does not depend on which it gets.
	"routePath": matching(`^/([-\w/.~!$&'()*+,;=:@]|%[0-9a-fA-F]{2})*$`, "a URL path that starts with /, with no query, dot segment or %2F").
		and(func(s string) bool {
			return len(s) <= 1024 && path.Clean(s+"/x") == strings.TrimSuffix(s, "/")+"/x" && !strings.Contains(s, "//") && !strings.Contains(strings.ToUpper(s), "%2F")
		}).format(),
	"absolutePath": matching(`^/[^:]+$`, "an absolute path such as /etc/app/config.yaml").
		and(func(s string) bool { return path.Clean(s) == strings.TrimSuffix(s, "/") }).format(),
	"relativePath": matching(`^[-\w.][-\w./]*$`, "a path inside the source, such as modules/cache").
		and(func(s string) bool { return !climbs(s) }).format(),
	// Kubernetes counts in seconds, and most timeouts and intervals take zero for never.
	"duration": duration(time.Second).format(),
	"delay":    duration(0).format(),
	"cidr": matching("", "an IPv4 range such as 10.20.0.0/16, with no host bits set").and(func(s string) bool {
		p, err := netip.ParsePrefix(s)
		return err == nil && p.Addr().Is4() && p.Masked() == p
	}).format(),
	"cron": matching("", `a cron schedule such as "0 6 * * *"`).and(func(s string) bool {
		if strings.Contains(s, "TZ") { // Kubernetes refuses a zone here, and the parser panics on a bare one.
			return false
		}
		_, err := cron.ParseStandard(s)
		return err == nil
	}).format(),
	"timeZone": matching(`^[-+\w]+(/[-+\w]+)*$`, "a time zone such as Europe/Berlin").and(func(s string) bool {
		_, err := time.LoadLocation(s)
		return err == nil && s != "Local"
	}).format(),
	"labelKey":   matching("", "a key such as tier or example.com/tier").and(passes(validation.IsQualifiedName)).format(),
	"labelValue": matching("", "a label's value: up to 63 letters, digits, _, - and dots").and(passes(validation.IsValidLabelValue)).format(),
	"portName": matching("", "a port's name such as http: up to 15 lower-case letters, digits and hyphens, with at least one letter").
		and(passes(validation.IsValidPortName)).format(),
	"resourceName": matching(`^(cpu|memory|ephemeral-storage|hugepages-[1-9][0-9]{0,3}[KMG]i|[-a-z0-9.]+/[-\w.]+)$`,
		"a resource such as cpu, memory or example.com/gpu").format(),
	"quantity": amount,
	"bytes":    {check: func(v any) string { return cmp.Or(amount.check(v), checkBytes(v)) }},
	"positiveQuantity": matching("", "a quantity above zero, such as 30 or 500m").and(func(s string) bool {
		q, ok := quantity(s)
		return ok && q.Sign() > 0
	}).format(),
	"importId":   matching(`^\w[-\w.:/]{0,252}$`, "a name or an id: letters, digits and any of _ - . : /").format(),
	"metricName": matching(`^\w[-\w.:|@]{0,252}$`, "a metric's name such as http_requests_per_second").format(),
	"storage": matching("", "a size of at least 1Mi, such as 20Gi").and(func(s string) bool {
		q, ok := quantity(s)
		return ok && q.CmpInt64(1<<20) >= 0
	}).format(),
	"subPath":     matching(`^[-\w.][-\w./]*$`, "a path inside the volume, such as uploads").and(func(s string) bool { return !climbs(s) }).format(),
	"share":       {check: checkShare},
	"resources":   {check: checkResources},
	"requirement": {check: checkRequirement},
}

// A rule is a format for scalars, under construction.
type rule struct {
	pattern, want string
	holds         func(string) bool
}

func matching(pattern, want string) rule {
	// The compiled patterns take a megabyte, and most processes use few or none.
	compiled := sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
	return rule{pattern: pattern, want: want, holds: func(s string) bool { return compiled().MatchString(s) }}
}

func (r rule) and(also func(string) bool) rule {
	first := r.holds
	r.holds = func(s string) bool { return first(s) && also(s) }
	return r
}

func (r rule) format() format {
	return format{pattern: r.pattern, check: func(v any) string {
		s := scalarText(v)
		if r.holds(s) {
			return ""
		}
		if strings.Contains(s, "$(") {
			return "must be " + r.want + "; references are not allowed here"
		}
		return fmt.Sprintf("%.60q is not %s", s, r.want)
	}}
}

func duration(least time.Duration) rule {
	want := fmt.Sprintf("a duration such as 90s, 10m or 1h30m, of at least %s and at most 168h; the units are s, m and h", least)
	return matching(durationPattern, want).and(func(s string) bool {
		d, err := time.ParseDuration(s)
		return err == nil && d >= least && d <= 7*24*time.Hour
	})
}

// isImage asks the parser that the kubelet uses. The pattern is only what the API server can check.
func isImage(s string) bool {
	_, err := reference.ParseNormalizedNamed(s)
	return err == nil
}

func scalarText(v any) string {
	if f, ok := v.(float64); ok {
		return decimal(f)
	}
	return fmt.Sprint(v)
}

func passes(check func(string) []string) func(string) bool {
	return func(s string) bool { return len(check(s)) == 0 }
}

func climbs(p string) bool { return slices.Contains(strings.Split(p, "/"), "..") }

// plainQuantity leaves out large exponents, which take minutes to parse.
var plainQuantity = regexp.MustCompile(`^[-+0-9.]{1,30}([a-zA-Z]{0,2}|[eE][-+]?[0-9]{1,2})$`)

func quantity(s string) (resource.Quantity, bool) {
	if !plainQuantity.MatchString(s) {
		return resource.Quantity{}, false
	}
	q, err := resource.ParseQuantity(s)
	return q, err == nil
}

func checkResources(v any) string {
	m, _ := v.(map[string]any)
	if why := checkUnits(m); why != "" {
		return why
	}
	requests, _ := m["requests"].(map[string]any)
	limits, _ := m["limits"].(map[string]any)
	for _, name := range slices.Sorted(maps.Keys(requests)) {
		request, _ := quantity(scalarText(requests[name]))
		if limit, ok := quantity(scalarText(limits[name])); ok && request.Cmp(limit) > 0 {
			return fmt.Sprintf("requests more %s than its limit", name)
		}
		if limit, ok := quantity(scalarText(limits[name])); unitOf(name) > 0 && (!ok || request.Cmp(limit) != 0) {
			return fmt.Sprintf("needs a limit for %s that equals its request, as it cannot be overcommitted", name)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(limits)) {
		limit, _ := quantity(scalarText(limits[name]))
		if unit := unitOf(name); unit > 0 && (limit.MilliValue()%1000 != 0 || limit.Value()%unit != 0) {
			return fmt.Sprintf("needs a whole number of %s", name)
		}
		if strings.HasPrefix(name, "hugepages-") && cmp.Or(requests["cpu"], requests["memory"], limits["cpu"], limits["memory"]) == nil {
			return fmt.Sprintf("needs cpu or memory beside %s", name)
		}
	}
	return ""
}

// unitOf returns the size of one huge page or device, or zero for a resource that can be shared.
func unitOf(name string) int64 {
	if size, ok := strings.CutPrefix(name, "hugepages-"); ok {
		q, _ := quantity(size)
		return q.Value()
	}
	if strings.Contains(name, "/") {
		return 1
	}
	return 0
}

var share = matching(`^([0-9]{1,9}|[0-9]{1,2}%|100%)$`, "a number of pods, or a percentage such as 25%").format()

func checkShare(v any) string {
	why := share.check(v)
	if s, isText := v.(string); isText && why == "" && !strings.HasSuffix(s, "%") {
		return "is a number of pods, so write it without quotes"
	}
	return why
}

func checkRequirement(v any) string {
	m, _ := v.(map[string]any)
	values, _ := m["values"].([]any)
	switch op := m["operator"]; {
	case (op == "In" || op == "NotIn") && len(values) == 0:
		return fmt.Sprintf("%s needs values", op)
	case (op == "Exists" || op == "DoesNotExist") && len(values) > 0:
		return fmt.Sprintf("%s takes no values", op)
	}
	return ""
}
