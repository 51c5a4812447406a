package function

import (
	"sync"
	"time"

	"github.com/purlin-dev/purlin/composer/resource"
)

// kindsKeep is how long a kind is taken to stay installed. If it has gone, Crossplane fails
// the reconciles that name it until then, and after that the claim says what is missing.
const kindsKeep = time.Minute

// installedKinds remembers which kinds Crossplane has lately sent a schema for. A schema can have
// hundreds of kilobytes, and a new claim would otherwise ask for it in each call until its first such object exists.
type installedKinds struct {
	mu    sync.Mutex
	known map[string]installedKind
}

type installedKind struct {
	answer []resource.Object
	until  time.Time
}

// recall adds to a request's answers the schemas that it lacks, and returns their keys.
func (k *installedKinds) recall(answers resource.Answers, now time.Time) (recalled []string) {
	k.mu.Lock()
	defer k.mu.Unlock()
	for key, kind := range k.known {
		if _, answered := answers[key]; !answered && now.Before(kind.until) {
			answers[key], recalled = kind.answer, append(recalled, key)
		}
	}
	return recalled
}

// note drops the queries that recall has answered, and remembers what Crossplane found for the rest. A query
// that Crossplane has answered stays, so the requirements of one reconcile settle whichever replicas it calls.
func (k *installedKinds) note(queries map[string]resource.Query, answers resource.Answers, recalled []string, now time.Time) {
	for _, key := range recalled {
		delete(queries, key)
	}
	for key, q := range queries {
		if q.Schema && len(answers[key]) > 0 {
			k.mu.Lock()
			k.known[key] = installedKind{answers[key], now.Add(kindsKeep)}
			k.mu.Unlock()
		}
	}
}
