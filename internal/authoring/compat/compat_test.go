package compat_test

import (
	"cmp"
	"fmt"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/purlin-dev/purlin/composer/catalog"
	"github.com/purlin-dev/purlin/internal/authoring/compat"
)

// A version is what a case adds to a catalog with one type, t, and one environment, prod.
type version struct{ params, typ, env, top string }

func (v version) load(g Gomega) *catalog.Catalog {
	c, err := catalog.Load(catalog.Files{"catalog.cue": fmt.Sprintf(`package catalog
import ("purlin.dev/std", "strings")
_use: strings.ToLower("")
std.#Catalog
types: t: {#params: {%s}, module: {source: "purlin-modules", path: *"t" | string}, %s}
environments: prod: {namespaces: *["*-prod"] | _, %s}
%s`, v.params, v.typ, v.env, v.top)})
	g.Expect(err).NotTo(HaveOccurred())
	return c
}

func TestCompare(t *testing.T) {
	const (
		x         = "spec.infra.*.t.x: "
		prod      = "environments.prod."
		policy    = `policy: p: {message: "m", require: types: t: x?: <%d}`
		s3        = `backends: s3: hcl: "%s/{state}"`
		pods      = `kinds: [{apiVersion: "v1", kind: "Service"}], objects: s: {role: "Main", manifest: {apiVersion: "v1", kind: "Service", metadata: name: "s"}}`
		capped    = `policy: p: {message: "m", require: totals: monthlyPrice: <=1}`
		optional  = "x?: int"
		one       = "x: *1 | int"
		problem   = "_most: %d, problems: {\n%s\nif #params.x > _most {x: \"too large\"}}"
		few       = `policy: p: {message: "m", require: workloads: replicas: <5}`
		workloads = "workloads: std.workloads"
	)
	companions := strings.Replace(pods, "objects:", "companions:", 1)
	params := func(text string) version { return version{params: text} }
	// imported is a type as "purlin catalog import" writes it.
	imported := func(text, defaults string) version {
		return version{typ: "#defaults: {...}, _moduleDefaults: {" + defaults + "}", params: text + `
			for name, value in #defaults {(name): *value | _}
			for name, value in _moduleDefaults if #defaults[name] == _|_ {(name): *value | _}`}
	}
	seven := imported("x: int @var(x)", "x: 7")
	loop := func(clauses, value string) version {
		return version{params: one + ", y: *1 | int\n" + clauses + " {(name): " + value + "}", typ: "#env: _, _d: y: 1"}
	}
	for name, tc := range map[string]struct {
		from, to version
		level    compat.Level
		// want starts the worst change. If it is empty, there is none.
		want string
	}{
		"a new comment":        {params(optional), params("// Doc.\n" + optional), "", ""},
		"a wider type":         {params(optional), params("x?: number"), "", ""},
		"a wider range":        {params("x?: int & >1 & <5"), params("x?: int & >=1 & <9"), "", ""},
		"an enum opens":        {params(`x?: "a" | "b"`), params(`x?: =~"^[a-z]$"`), "", ""},
		"wider namespaces":     {version{}, version{env: `namespaces: ["*prod"]`}, "", ""},
		"the same integers":    {params("x?: int & >0 & <=9"), params("x?: int & >=1 & <10"), "", ""},
		"a lost exception":     {params("x?: int & !=8 & <9"), params("x?: int & <9"), "", ""},
		"a kept exception":     {params("x?: int & !=8 & <9"), params("x?: int & !=8 & <99"), "", ""},
		"a comment in a rule":  {version{params: one, typ: fmt.Sprintf(problem, 4, "")}, version{params: one, typ: fmt.Sprintf(problem, 4, "// Why.")}, "", ""},
		"separate namespaces":  {version{}, version{top: `environments: a: namespaces: ["a-?", "*-pro[a-c]"]`}, compat.Compatible, "environments.a: is new"},
		"a new optional field": {version{}, params(optional), compat.Compatible, x + "is new"},
		"a renamed field":      {params("x!: int @var(x)"), params("y!: int @var(x) @renamedFrom(x)"), compat.Compatible, x + "is deprecated: it is now y"},
		"a renamed default":    {params(one), params("y: *1 | int @renamedFrom(x)"), compat.Compatible, x + "is deprecated: it is now y"},
		"a new choice":         {params(`x?: "a" | "b"`), params(`x?: "a" | "b" | "c"`), compat.Compatible, x + `also takes ["c"]`},
		"a new type":           {version{}, version{top: "types: bucket: std.types.bucket"}, compat.Compatible, "spec.infra.*.bucket: is new"},
		"a new environment":    {version{}, version{top: `environments: dev: namespaces: ["*-dev"]`}, compat.Compatible, "environments.dev: is new"},

		"a type that is now imported": {params("x: *7 | int @var(x)"), seven, "", ""},
		"a renamed import":            {seven, imported("y: *7 | int @var(x) @renamedFrom(x)", ""), compat.Compatible, x + "is deprecated: it is now y"},
		"a module's default":          {seven, imported("x: int @var(x)", "x: 8"), compat.Changing, x + "its default changes from 7 to 8"},
		"a first variable":            {imported("{}", ""), seven, compat.Changing, x + "is new, with the default 7"},
		"another variable to default": {seven, imported("x: int @var(x), value: int @var(v)", "x: 7, value: 1"), compat.Changing, "spec.infra.*.t.value: is new, with"},
		"a module's default goes":     {seven, imported("x!: int @var(x)", ""), compat.Breaking, x + "must now be given in prod"},
		"a loop of bounds":            {params(one + ", y: *1 | int"), loop("for name, value in _d", "<=value"), compat.Breaking, "spec.infra.*.t"},
		"a loop of typed defaults":    {params(one + ", y: *1 | int"), loop("for name, value in _d", "*value | >0"), compat.Breaking, "spec.infra.*.t"},
		"defaults by a parameter":     {params(one + ", y: *1 | int"), loop("for name, value in _d if x > 4", "*value | _"), compat.Breaking, "spec.infra.*.t: must now satisfy for"},

		"a companion's output": {
			version{typ: companions}, version{typ: companions + `, outputs: o: value: "s"`}, compat.Compatible, "types.t.outputs.o: is new",
		},

		"a new default":           {params("x: *1 | int"), params("x: *2 | int"), compat.Changing, x + "its default changes from 1 to 2"},
		"a default within policy": {version{params: one, env: fmt.Sprintf(policy, 5)}, version{params: "x: *4 | int", env: fmt.Sprintf(policy, 5)}, compat.Changing, x + "its default"},
		"a field with a default":  {version{}, params("x: *1 | int"), compat.Changing, x + "is new, with the default 1"},
		"another variable":        {params("x?: int @var(a)"), params("x?: int @var(b)"), compat.Changing, x + "now sets the variable b"},
		"another module":          {version{}, version{typ: `module: path: "u"`}, compat.Changing, "types.t: in prod, module changes"},
		"a guard that goes": {
			version{params: optional, typ: `replaces: x: "Refuse"`}, params(optional), compat.Changing, "types.t: in prod, a change to t.x was refused, and is now applied",
		},
		"a new output":  {version{}, version{typ: "outputs: o: {}"}, compat.Changing, "types.t.outputs.o: is new"},
		"another value": {version{env: "values: v: 1"}, version{env: "values: v: 2"}, compat.Changing, prod + "values.v: changes from 1 to 2"},
		"an environment's default": {
			params(optional), version{params: optional, env: "defaults: types: t: x: 3"}, compat.Changing, prod + "defaults.types.t.x: changes from none to 3",
		},

		"an exception":       {params(one), params(one + ", x: !=8"), compat.Breaking, x + "must now satisfy !=8"},
		"a negated pattern":  {params("x?: string"), params(`x?: string & !~"a"`), compat.Breaking, x + `must now satisfy !~"a"`},
		"another union":      {params("x?: int | string"), params("x?: int | bool"), compat.Breaking, x + "must now satisfy int | bool"},
		"a bound in a union": {params("x?: int | string"), params("x?: int & >0 | string"), compat.Breaking, x + "must now satisfy"},
		"a first item":       {params("x?: [...string]"), params("x?: [string, ...string]"), compat.Breaking, x + "must now satisfy [string, ...string]"},
		"narrower keys":      {params("x?: [string]: int"), params(`x?: [=~"^a"]: int`), compat.Breaking, "spec.infra.*.t.x.keys: must now match ^a"},
		"a narrowed enum":    {params(`x?: "a" | "b" | "c"`), params(`x?: "a" | "b" | "c", x?: "a" | "b"`), compat.Breaking, x + `no longer takes ["c"]`},
		"a condition":        {params(one + ", y?: int"), params(one + ", y?: int, if x > 4 {y?: >2}"), compat.Breaking, "spec.infra.*.t: must now satisfy if x > 4"},
		"a type's condition": {params(one), version{params: one, typ: `#env: _, if #env.name == "prod" {#params: x: <4}`}, compat.Breaking, "types.t: has a new rule"},
		"a new problem":      {params(one), version{params: one, typ: fmt.Sprintf(problem, 4, "")}, compat.Breaking, "types.t: has a new rule"},
		"a problem's helper": {version{params: one, typ: fmt.Sprintf(problem, 4, "")}, version{params: one, typ: fmt.Sprintf(problem, 2, "")}, compat.Breaking, "types.t: has a new rule"},
		"a default against policy": {
			version{params: one, env: fmt.Sprintf(policy, 5)}, version{params: "x: *7 | int", env: fmt.Sprintf(policy, 5)}, compat.Breaking, "types.t: in prod, a claim that takes the defaults is now refused",
		},
		"a workload's default": {
			version{env: few, top: workloads}, version{env: few + ", defaults: workloads: replicas: 9", top: workloads}, compat.Breaking, "workloads: in prod, a claim that takes the defaults is now refused",
		},
		"crossing namespaces": {version{}, version{top: `environments: a: namespaces: ["a-*"]`}, compat.Breaking, "environments.a.namespaces: a-* takes namespaces of prod"},
		"a runner's Secret":   {version{}, version{env: `runner: secrets: ["api"]`}, compat.Breaking, prod + "runner.secrets: takes the name api"},
		"a pool that goes":    {version{env: "pools: gpu: {}"}, version{}, compat.Breaking, prod + "pools.gpu: is no longer on offer"},
		"no more exposure":    {version{env: "expose: Public: {}"}, version{}, compat.Breaking, prod + "expose.Public: is no longer on offer"},
		"a narrower patch":    {version{env: `podPatch: allow: ["dnsConfig"]`}, version{env: `podPatch: allow: ["dnsConfig.options"]`}, compat.Breaking, prod + "podPatch.allow: no longer has dnsConfig"},
		"a runner's account":  {version{}, version{env: `runner: serviceAccountName: "ci"`}, compat.Breaking, prod + "runner.serviceAccountName: takes the name ci"},

		"a removed field":         {params(optional), params("y?: int"), compat.Breaking, x + "is removed"},
		"a removed type":          {version{top: "types: bucket: std.types.bucket"}, version{}, compat.Breaking, "spec.infra.*.bucket: is removed"},
		"another type":            {params(optional), params("x?: string"), compat.Breaking, x + "changes from integer to string"},
		"a narrower element":      {params("x?: [...{n: number}]"), params("x?: [...{n: int}]"), compat.Breaking, "spec.infra.*.t.x.*.n: changes from number"},
		"a map closes":            {params("x?: [string]: int"), params("x?: a?: int"), compat.Breaking, x + "no longer takes any key"},
		"a lost choice":           {params(`x?: "a" | "b" | "c"`), params(`x?: "a" | "b"`), compat.Breaking, x + `no longer takes ["c"]`},
		"a new enum":              {params("x?: string"), params(`x?: "a" | "b"`), compat.Breaking, x + "now takes only"},
		"an exclusive minimum":    {params("x?: int & >=1"), params("x?: int & >1"), compat.Breaking, x + "its minimum rises"},
		"a maximum":               {params(optional), params("x?: int & <=4"), compat.Breaking, x + "its maximum falls to 4"},
		"a length":                {params("x?: string"), params("x?: strings.MaxRunes(3)"), compat.Breaking, x + "its greatest length"},
		"a pattern":               {params("x?: string"), params(`x?: =~"^a"`), compat.Breaking, x + "must now match ^a"},
		"a format":                {params("x?: string"), params("x?: string @format(cidr)"), compat.Breaking, x + "must now have the format cidr"},
		"a new exclusion":         {params("x?: int, y?: int"), params("x?: int @atMostOne(), y?: int @atMostOne()"), compat.Breaking, "spec.infra.*.t: now takes only one"},
		"now sensitive":           {params("x?: int @var()"), params("x?: int @var() @sensitive()"), compat.Breaking, x + "is now sensitive"},
		"no longer wired":         {params("x?: int @var()"), params(optional), compat.Breaking, x + "can no longer be wired"},
		"required though wirable": {params("x?: int @var()"), params("x!: int @var()"), compat.Breaking, x + "must now be given in prod"},
		"emptied under a cap": {
			version{env: capped}, version{env: capped, typ: "objects: {}"}, compat.Breaking, "types.t: in prod, type changes",
		},
		"a removed output":       {version{typ: "outputs: o: {}"}, version{}, compat.Breaking, "types.t.outputs.o: is removed"},
		"a sensitive output":     {version{typ: "outputs: o: {}"}, version{typ: "outputs: o: sensitive: true"}, compat.Breaking, "types.t.outputs.o: is now sensitive"},
		"a removed access level": {version{typ: "access: read: []"}, version{}, compat.Breaking, "types.t.access.read: is removed"},
		"a type off the offer":   {version{}, version{env: "types: []"}, compat.Breaking, "types.t: is no longer offered in prod"},
		"a module becomes pods":  {version{}, version{typ: pods}, compat.Breaking, "types.t: in prod, type changes"},
		"a default that replaces": {
			version{params: "x: *1 | int", typ: `replaces: x: "Refuse"`}, version{params: "x: *2 | int", typ: `replaces: x: "Refuse"`}, compat.Breaking, "types.t: in prod, t.x changes",
		},
		"fewer namespaces":  {version{}, version{env: `namespaces: ["a-*-prod"]`}, compat.Breaking, prod + "namespaces: no longer takes all of *-prod"},
		"taken namespaces":  {version{}, version{top: `environments: all: namespaces: ["a-*-prod"]`}, compat.Breaking, "environments.all.namespaces: a-*-prod takes namespaces of prod"},
		"another cluster":   {version{}, version{env: `cluster: "b"`}, compat.Breaking, prod + "cluster: changes"},
		"a floor":           {version{}, version{env: `floor: deletionPolicy: "Retain"`}, compat.Breaking, prod + "floor.deletionPolicy: rises to Retain"},
		"a removed value":   {version{env: "values: v: 1"}, version{}, compat.Breaking, prod + "values.v: is removed"},
		"a moved backend":   {version{env: fmt.Sprintf(s3, "a")}, version{env: fmt.Sprintf(s3, "b")}, compat.Breaking, prod + "backends.s3: is changed"},
		"a source closes":   {version{env: "sources: s: open: true"}, version{env: "sources: s: {}"}, compat.Breaking, prod + "sources.s: is no longer open"},
		"a new policy":      {params(optional), version{params: optional, env: fmt.Sprintf(policy, 9)}, compat.Changing, prod + "policy.p: is new; a claim that breaks it already"},
		"a stricter policy": {version{params: optional, env: fmt.Sprintf(policy, 9)}, version{params: optional, env: fmt.Sprintf(policy, 5)}, compat.Changing, prod + "policy.p: has another rule"},
		"one on a default":  {params(one), version{params: one, env: fmt.Sprintf(policy, 1)}, compat.Changing, prod + "policy.p: is new"},
		"a warning":         {version{}, version{env: `policy: p: {message: "m", action: "Warn"}`}, compat.Compatible, prod + "policy.p: is new, and only warns"},
		"a warning no more": {version{env: `policy: p: {message: "m", action: "Warn"}`}, version{env: `policy: p: message: "m"`}, compat.Changing, prod + "policy.p: now denies"},
		"an exemption ends": {version{env: `policy: p: {message: "m", exemptNamespaces: ["a-*"]}`}, version{env: `policy: p: message: "m"`}, compat.Changing, prod + "policy.p.exemptNamespaces: no longer has"},
		"another rate":      {version{env: "rates: t: 1"}, version{env: "rates: t: 2"}, compat.Changing, prod + "rates.t: changes from 1 to 2"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			g, from := NewWithT(t), tc.from.load(NewWithT(t))
			g.Expect(compat.Compare(from, from)).To(BeEmpty())

			// The worst comes first, so this also shows that nothing is reported as worse than it is.
			worst := cmp.Or(compat.Compare(from, tc.to.load(g))...)
			g.Expect(worst.Level).To(Equal(tc.level), "%+v", worst)
			g.Expect(worst.Path + ": " + worst.Message).To(HavePrefix(tc.want))
		})
	}
}
