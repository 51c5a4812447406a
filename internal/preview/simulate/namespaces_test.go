package simulate_test

import (
	"cmp"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/purlin-dev/purlin/composer/catalog"
	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/composer/expand"
	"github.com/purlin-dev/purlin/composer/resource"
	"github.com/purlin-dev/purlin/internal/preview/simulate"
)

// TestRandomHistoriesAcrossNamespaces has an owner and two users, each in a namespace of its own, change
// their minds under random faults. Only what was exported may cross, an entry must outlive the Usages on it, and teardown must end.
func TestRandomHistoriesAcrossNamespaces(t *testing.T) {
	g := NewWithT(t)
	cat, err := catalog.Load(catalog.Files{"c.cue": everyKind})
	g.Expect(err).NotTo(HaveOccurred())
	inUse := 0
	for seed := *firstSeed; seed < *firstSeed+max(1, *histories/5); seed++ {
		s := newSharing(cat, seed)
		g.Expect(s.run()).To(Succeed(), func() string {
			return fmt.Sprintf("-seed %d -histories 1:\n%s", seed, strings.Join(s.trace, "\n"))
		})
		inUse += s.removalsInUse
	}
	if *histories >= 100 {
		g.Expect(inUse).To(BeNumerically(">", 0), "no history removed an entry that was in use")
	}
}

// A sharing is one random life of an exported entry.
type sharing struct {
	rand    *rand.Rand
	catalog *catalog.Catalog
	owner   *simulate.Cluster
	// listed is in the owner's shareWith at times, and stranger never is.
	listed, stranger *simulate.Cluster

	// deleted says that the owner's claim is gone for good.
	deleted       bool
	rotations     int
	removalsInUse int
	trace         []string
	// searched holds what crossed found in each version of an object.
	searched map[string][]string
}

func newSharing(cat *catalog.Catalog, seed int) *sharing {
	s := &sharing{rand: rand.New(rand.NewPCG(uint64(seed), 1)), catalog: cat, owner: simulate.New("data"), searched: map[string][]string{}}
	s.listed, s.stranger = s.owner.Neighbour("listed"), s.owner.Neighbour("stranger")
	s.owner.Output = func(_ resource.Object, name string, _ bool) any {
		return fmt.Sprint("of-owner.", name, ".", s.rotations)
	}
	return s
}

func (s *sharing) put(c *simulate.Cluster, name string, spec object) {
	cl := claim.Claim{Name: name, Namespace: c.Namespace, Spec: spec}
	g, err := expand.Claim(s.catalog, cl, "")
	s.trace = append(s.trace, fmt.Sprint("claim ", c.Namespace, " ", spec, " ", err))
	c.Apply(cl, g, err)
}

func items(list []string) []any {
	all := []any{}
	for _, item := range list {
		all = append(all, item)
	}
	return all
}

func (s *sharing) putOwner(with, outputs []string, more object) {
	more["infra"] = object{"db": object{
		"postgres": object{"multiAZ": s.rand.IntN(2) == 0}, "deletionPolicy": "Delete", "shareWith": items(with), "export": object{"outputs": items(outputs)},
	}}
	s.put(s.owner, ownerName, more)
}

func (s *sharing) putUser(c *simulate.Cluster, outputs ...string) {
	env := object{}
	for _, name := range outputs {
		env[name] = "$(infra.d." + name + ")"
	}
	spec := object{"app": object{"image": fmt.Sprint("shop:", s.rand.IntN(3)), "env": env}}
	if len(outputs) > 0 {
		spec["infra"] = object{"d": object{"ref": object{"namespace": "data", "claim": ownerName, "key": "db"}}}
	}
	s.put(c, claimName, spec)
}

func (s *sharing) share() {
	s.putOwner([]string{"listed/" + claimName, claimName}, []string{"host", "password"}, object{})
}

func (s *sharing) edit() {
	switch n := s.rand.IntN(12); {
	case n < 4:
		s.putUser(s.listed, some(s.rand, []string{"host", "password", pick(s.rand, []string{"host", "username", "url"})})...)
	case n == 4:
		s.rotations++
		for _, o := range s.owner.List("Terraform") {
			s.owner.Check(o.Ref().Name)
		}
	case s.deleted:
	case n < 7:
		s.share()
	case n == 7:
		s.putOwner(some(s.rand, []string{"listed/" + claimName, "stranger/other"}), some(s.rand, []string{"host", "password"}), object{})
	case n == 8:
		s.putOwner(nil, nil, object{"app": object{"imaeg": "x"}})
	case n == 9:
		s.owner.LoseStatus(ownerName)
	case n == 10:
		s.put(s.owner, ownerName, object{})
	default:
		s.trace, s.deleted = append(s.trace, "delete the owner"), true
		s.owner.DeleteClaim(ownerName)
	}
}

func (s *sharing) step() error {
	c, name := pick(s.rand, []*simulate.Cluster{s.owner, s.owner, s.listed, s.listed, s.stranger}), claimName
	if c.Now = c.Now.Add(time.Second); c == s.owner {
		name = ownerName
	}
	switch n := s.rand.IntN(20); {
	case n < 2:
		s.edit()
	case n < 10:
		c.Tick(func(resource.Object) bool { return s.rand.IntN(4) > 0 })
	case n == 10:
		_, err := c.SettleAll(true)
		return err
	case c.Get(claim.Kind, name) != nil:
		f := simulate.Faults{Unseeded: s.rand.IntN(2) == 0}
		if s.rand.IntN(6) == 0 {
			f.Cut = func(keys []string) []string { return some(s.rand, keys) }
		}
		// The owner's own stale reads are the other test's. Here it is the users that lag behind it.
		if c != s.owner && s.rand.IntN(3) == 0 {
			f.Stale = func(o resource.Object) bool { return o.Ref().Name == ownerName }
		}
		// Crossplane labels what a Usage names within moments, and until then protects nothing.
		s.owner.Tick(func(o resource.Object) bool { return o.Ref().Kind == "Terraform" })
		r, err := c.Reconcile(name, f)
		s.trace = append(s.trace, "reconcile "+c.Namespace+": "+r.Response.Status.Message)
		return err
	}
	return nil
}

// held returns the UID of the owner's Terraform object, if that is alive and the listed user holds a Usage on it.
func (s *sharing) held() string {
	for _, u := range s.listed.List("Usage") {
		if o := s.owner.Get("Terraform", u.Text("spec", "of", "resourceRef", "name")); o != nil && !o.Terminating() {
			return o.UID()
		}
	}
	return ""
}

// crossed returns each text in a namespace that has an output of the owner, with the data of its Secrets decoded.
func (s *sharing) crossed(c *simulate.Cluster) string {
	var all []string
	for _, o := range c.List("") {
		version := c.Namespace + "/" + o.Text("metadata", "resourceVersion") // No other object of the namespace has had it.
		texts, known := s.searched[version]
		if !known {
			texts = appendTexts(nil, object(simulate.With(o, nil, "spec", "infra")))
			for key := range o.Map("data") {
				value, _ := o.SecretValue(key)
				texts = append(texts, "in a Secret: "+strings.ReplaceAll(value, "of-owner.password", "of-owner's password"))
			}
			texts = slices.DeleteFunc(texts, func(text string) bool { return !strings.Contains(text, "of-owner") })
			s.searched[version] = texts
		}
		all = append(all, texts...)
	}
	return strings.Join(all, " ")
}

func (s *sharing) check(held string) error {
	theirs := s.crossed(s.listed)
	switch {
	case strings.Contains(s.crossed(s.stranger), "of-owner") || len(s.stranger.List("Usage")) > 0:
		return errors.New("a claim that is not listed got something")
	case strings.Contains(theirs, "of-owner.username") || strings.Contains(theirs, "of-owner.database"):
		return errors.New("an output crossed that was never exported")
	case strings.Contains(theirs, "of-owner.password"):
		return errors.New("the password is outside a Secret")
	}
	runs := slices.ContainsFunc(s.listed.List("Deployment"), func(o resource.Object) bool {
		pods := fmt.Sprint(o["spec"], o["status"]) // The status has those that the controller last started.
		return strings.Contains(pods, "name:host") || strings.Contains(pods, "name:password")
	})
	if held != "" && runs && s.held() != held {
		return errors.New("the entry or its Usage went while its user runs")
	}
	if runs && (s.deleted || s.owner.Status(ownerName).Node("infra.db").Reason == "InUse") {
		s.removalsInUse++
	}
	return nil
}

func (s *sharing) run() error {
	s.share()
	s.putUser(s.listed, "host", "password")
	s.putUser(s.stranger, "host", "password")
	for range 150 {
		held := s.held()
		if err := s.step(); err != nil {
			return err
		}
		if err := s.check(held); err != nil {
			return err
		}
	}
	if !s.deleted {
		s.share()
		s.putUser(s.listed, "host", "password")
		if _, err := s.owner.SettleAll(true); err != nil || s.listed.Status(claimName).Phase != claim.Ready {
			return cmp.Or(err, errors.New("the user does not recover: "+s.listed.Status(claimName).Message))
		}
	}
	s.owner.DeleteClaim(ownerName)
	s.listed.DeleteClaim(claimName)
	_, err := s.owner.SettleAll(true)
	if left := slices.Concat(s.owner.List("Terraform"), s.owner.List("Usage"), s.listed.List("Usage")); len(left) > 0 {
		return fmt.Errorf("teardown does not end: %s is left", left[0].Ref())
	}
	return err
}
