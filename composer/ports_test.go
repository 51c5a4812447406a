package composer_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/composer/resource"
	"github.com/purlin-dev/purlin/internal/preview/simulate"
)

// A proxy follows the app's Service, pods and routes second by second, and fails the test where a request would be dropped.
type proxy struct {
	*world
	random *rand.Rand
	// pods holds, for each Deployment, the container ports of every version that may be running.
	pods map[string][]resource.Object
	// known holds when each name and number of the Service's ports appeared, and routed when a route last used a number.
	known, routed map[any]time.Time
	// client is the number that clients in the cluster use, until every pod is new. It is zero if there is none.
	client int64
	// service is the name of the Service that it follows.
	service string
}

func newProxy(w *world, client int64, seed uint64) *proxy { return newProxyOf(w, "shop", client, seed) }

func newProxyOf(w *world, service string, client int64, seed uint64) *proxy {
	p := &proxy{world: w, service: service, client: client, pods: map[string][]resource.Object{}, known: map[any]time.Time{}, routed: map[any]time.Time{}}
	if seed > 0 {
		p.random = rand.New(rand.NewPCG(seed, 0))
	}
	p.observe()
	p.Now = p.Now.Add(time.Minute)
	return p
}

// run lets some seconds pass. With a seed, Crossplane applies only some objects, and pods take their time.
func (p *proxy) run(seconds int) {
	for range seconds {
		var faults simulate.Faults
		if p.random != nil && p.random.IntN(3) == 0 {
			faults.Cut = func(keys []string) []string {
				return slices.DeleteFunc(slices.Clone(keys), func(string) bool { return p.random.IntN(2) == 0 })
			}
		}
		_, err := p.Reconcile("shop", faults)
		p.Expect(err).NotTo(HaveOccurred())
		p.observe()
		p.check()
		p.Tick(func(resource.Object) bool { return p.random == nil || p.random.IntN(3) == 0 })
		p.observe()
		p.Now = p.Now.Add(time.Second)
	}
}

// finish runs until nothing has happened for longer than any step waits.
func (p *proxy) finish() claim.Status {
	for range 30 {
		before := len(p.Log)
		if p.run(5); len(p.Log) == before && p.random == nil {
			break
		} else if len(p.Log) == before {
			p.random = nil
		}
	}
	return p.Status("shop")
}

func (p *proxy) observe() {
	maps.DeleteFunc(p.pods, func(name string, _ []resource.Object) bool {
		d := p.Get("Deployment", name)
		return d == nil || d.Terminating()
	})
	for _, d := range p.List("Deployment") {
		name, container := d.Ref().Name, d.List("spec", "template", "spec", "containers")[0]
		if d.Int("status", "observedGeneration") == d.Generation() && d.Int("status", "availableReplicas") > 0 {
			p.pods[name] = nil
		}
		if !d.Terminating() && !slices.ContainsFunc(p.pods[name], func(c resource.Object) bool { return reflect.DeepEqual(c, container) }) {
			p.pods[name] = append(p.pods[name], container)
		}
	}
	known := map[any]time.Time{}
	for _, port := range p.Get("Service", p.service).List("spec", "ports") {
		for _, key := range []any{port.Text("name"), port.Int("port")} {
			p.Expect(known).NotTo(HaveKey(key), "the API server refuses a name or a number twice")
			if known[key] = p.known[key]; known[key].IsZero() {
				known[key] = p.Now
			}
		}
	}
	p.known = known
}

func (p *proxy) check() {
	for _, route := range p.List("Ingress") {
		p.routed[route.List("spec", "rules")[0].List("http", "paths")[0].Int("backend", "service", "port", "number")] = p.Now
	}
	for _, route := range p.List("HTTPRoute") {
		p.routed[route.List("spec", "rules")[0].List("backendRefs")[0].Int("port")] = p.Now
	}
	for number, when := range p.routed {
		if p.Now.Sub(when) <= time.Second {
			p.expectAnswer(number.(int64), "a route")
		}
	}
	if p.client != 0 && (len(p.pods["shop"]) > 1 || !p.known[p.client].IsZero()) {
		p.expectAnswer(p.client, "a client")
	}
}

func (p *proxy) expectAnswer(number int64, who string) {
	ports := p.Get("Service", p.service).List("spec", "ports")
	i := slices.IndexFunc(ports, func(port resource.Object) bool { return port.Int("port") == number })
	why := fmt.Sprintf("%s uses port %d of %s", who, number, asJSON(ports))
	p.Expect(i).NotTo(Equal(-1), why)
	p.Expect(p.Now.Sub(p.known[ports[i].Text("name")])).To(BeNumerically(">", time.Second), "%s, whose endpoints are too new", why)
	for _, versions := range p.pods {
		for _, c := range versions {
			p.Expect(c.List("ports")).To(ContainElement(Or(
				HaveKeyWithValue("name", ports[i]["targetPort"]), HaveKeyWithValue("containerPort", ports[i]["targetPort"]),
			)), why)
		}
	}
}

// expectAsRendered checks that nothing is left of a handover.
func (p *proxy) expectAsRendered(t *testing.T, spec string) {
	fresh := newWorld(t)
	fresh.catalog = p.catalog
	fresh.AddPeer("peer", "AllowList")
	fresh.apply(spec)
	for _, kind := range []string{"Service", "Ingress", "HTTPRoute", "Deployment"} {
		p.Expect(p.List(kind)).To(HaveLen(len(fresh.List(kind))))
		for _, o := range fresh.List(kind) {
			p.Expect(p.Get(kind, o.Ref().Name).Annotation(claim.AnnotationIntent)).To(Equal(o.Annotation(claim.AnnotationIntent)))
		}
	}
	p.Expect(p.Get("Service", "shop").Annotation(claim.AnnotationHandover)).To(BeEmpty())
}

const route = ", routes: {r: {host: a.example}}"

var portChanges = map[string]struct{ from, to string }{
	"Renamed":            {"port: 80" + route, "ports: {web: {port: 80}}" + route},
	"NewNumber":          {"port: 80" + route, "port: 90" + route},
	"BehindAServicePort": {"port: 80" + route, "ports: {http: {port: 90, servicePort: 80}}" + route},
	"NewServicePort":     {"port: 80" + route, "ports: {http: {port: 80, servicePort: 90}}" + route},
	"RenamedWithIt":      {"port: 80" + route, "ports: {web: {port: 80, servicePort: 90}}" + route},
	"RouteToANewPort":    {"port: 80" + route, "ports: {http: {port: 80}, web: {port: 90}}, routes: {r: {host: a.example, port: web}}"},
	"NewRouteAndPort":    {"port: 80", "ports: {http: {port: 80}, web: {port: 90}}, routes: {r: {host: a.example, port: web}}"},
}

var rollouts = map[string]string{
	"Rolling": "rollout: {rollback: true}",
	"Canary":  "rollout: {rollback: true, canary: [{percent: 50}]}",
	"Waves":   "rollout: {rollback: true, waves: [{name: a, placement: {strategy: Local}}, {name: b, placement: {strategy: Local}}]}",
}

// eachPortChange runs a test from a settled claim, with no faults and with some.
func eachPortChange(t *testing.T, test func(t *testing.T, p *proxy, from, to string)) {
	gateway := newWorld(t)
	gateway.use(`environments: e: {namespaces: ["*"], routes: kind: "Gateway"}`)
	for name, change := range portChanges {
		for how, rollout := range rollouts {
			for seed := range uint64(3) {
				t.Run(fmt.Sprint(name, "/", how, "/", seed), func(t *testing.T) {
					w := newWorld(t)
					if seed == 2 {
						w.catalog = gateway.catalog
					}
					from, to := "app: {image: one, "+change.from+", "+rollout+"}", "app: {image: two, "+change.to+", "+rollout+"}"
					w.apply(from)
					test(t, newProxy(w, 80, seed), from, to)
				})
			}
		}
	}
}

func TestPromise10PortsChangeWithNoGap(t *testing.T) {
	eachPortChange(t, func(t *testing.T, p *proxy, _, to string) {
		p.put("shop", to)
		p.Expect(p.finish()).To(beIn(claim.Ready))
		p.expectAsRendered(t, to)
	})
}

func TestPromise10AnExposedPortChangesWithNoGap(t *testing.T) {
	spec := func(port, rollout string) string {
		return "app: {image: x, ports: {" + port + ", expose: Public}}, " + rollout + "}"
	}
	for _, port := range []string{"git: {port: 22", "ssh: {port: 2222", "ssh: {port: 2222, servicePort: 22"} {
		for how, rollout := range rollouts {
			for seed := range uint64(3) {
				t.Run(fmt.Sprint(port, "/", how, "/", seed), func(t *testing.T) {
					w := newWorld(t)
					w.apply(spec("ssh: {port: 22", rollout))
					p := newProxyOf(w, "shop-public", 22, seed)
					p.put("shop", spec(port, rollout))
					p.Expect(p.finish()).To(beIn(claim.Ready))
					p.expectAsRendered(t, spec(port, rollout))
				})
			}
		}
	}
}

func TestPromise10PortsRollBackWithNoGap(t *testing.T) {
	eachPortChange(t, func(t *testing.T, p *proxy, from, to string) {
		p.Fails = func(o resource.Object) bool { return strings.Contains(asJSON(o["spec"]), `"image":"two"`) }
		p.put("shop", to)
		p.Expect(p.finish().Node("app")).To(And(haveReason(claim.Failed, claim.ReasonRolledBack), say("to one")))
		p.expectAsRendered(t, from)
	})
}

func TestPromise10AHandoverCanBeRevertedAtAnyStep(t *testing.T) {
	for _, name := range []string{"Renamed", "NewNumber", "RenamedWithIt"} {
		for seconds := range 16 {
			t.Run(fmt.Sprint(name, "/", seconds), func(t *testing.T) {
				from, to := "app: {image: one, "+portChanges[name].from+"}", "app: {image: two, "+portChanges[name].to+"}"
				w := newWorld(t)
				w.apply(from)
				p := newProxy(w, 0, 0)
				p.put("shop", to)
				p.run(seconds)
				p.put("shop", from)
				p.Expect(p.finish()).To(beIn(claim.Ready))
				p.expectAsRendered(t, from)
			})
		}
	}
}

func TestPromise10AChangeOfPortsThatNeedsAGapIsRefused(t *testing.T) {
	const two = "ports: {http: {port: 80}, admin: {port: 81}}"
	cases := map[string]struct{ from, between, to, want string }{
		"NameAndNumber": {"port: 80", "ports: {web: {port: 80}}", "ports: {web: {port: 90, servicePort: 80}}", "cannot rename its port http to web and change its number"},
		"UnderARoute":   {"port: 80" + route, "port: 90" + route, "ports: {web: {port: 90}}" + route, "cannot move Ingress shop-r to a new port and remove its port http"},
		"NumberReused":  {two, "ports: {http: {port: 80}, admin: {port: 82}}", "ports: {http: {port: 81}, admin: {port: 82}}", "cannot give the name or the number of its port admin"},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			spec := func(ports string) string { return "app: {image: x, " + ports + "}" }
			w := newWorld(t)
			w.apply(spec(tc.from))
			w.Expect(w.apply(spec(tc.to)).Node("app")).To(And(haveReason(claim.Failed, claim.ReasonChangeRefused), say(tc.want), say("once the claim is Ready")))
			w.Expect(w.events).To(BeEmpty())
			w.Expect(w.apply(spec(tc.between))).To(beIn(claim.Ready))
			w.Expect(w.apply(spec(tc.to))).To(beIn(claim.Ready))

			w.Expect(w.apply(spec(tc.from+", rollout: {strategy: Recreate}"))).To(beIn(claim.Ready), "Recreate has a gap anyway")

			broken := newWorld(t)
			broken.failing = []string{"app"}
			broken.apply(spec(tc.from))
			broken.put("shop", spec(tc.to))
			broken.reconcile()
			broken.failing = nil
			broken.Expect(broken.settle()).To(beIn(claim.Ready), "with no pod that answers, there is nothing to drop")
		})
	}
}

func TestAServiceIsHandedOverWithSeveralPortsAndProtocols(t *testing.T) {
	w := newWorld(t)
	for _, ports := range []string{
		"http: {port: 9090}",
		"http: {port: 80}, dns: {port: 53}",
		"http: {port: 80}, dns: {port: 53, protocol: UDP}",
		"http: {port: 53}, dns: {port: 53, protocol: UDP}",
		"web: {port: 53, appProtocol: http}, dns: {port: 53, protocol: UDP}",
		"web: {port: 53}",
	} {
		w.Expect(w.apply("app: {image: x, ports: {"+ports+"}}")).To(beIn(claim.Ready), ports)
		w.Expect(w.Get("Service", "shop").List("spec", "ports")).To(HaveLen(strings.Count(ports, "port:")))
		for _, e := range w.events {
			seen := map[string]bool{}
			for _, p := range e.Object.List("spec", "ports") {
				for _, key := range []string{p.Text("name"), fmt.Sprint(p["protocol"], p["port"])} {
					w.Expect(seen).NotTo(HaveKey(key), "the API server refuses a name or a number twice")
					seen[key] = true
				}
			}
		}
	}
}
