package objects

import (
	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/composer/graph"
	"github.com/purlin-dev/purlin/composer/internal/driver"
	"github.com/purlin-dev/purlin/composer/resource"
)

// checkGenerated refuses a new length or alphabet for a Secret that exists, on which it would have no effect.
func checkGenerated(_ driver.View, next, was *driver.Object) *driver.Finding {
	if next.Manifest == was.Manifest || next.Decode().Annotation(claim.AnnotationGenerated) == was.Live.Annotation(claim.AnnotationGenerated) {
		return nil
	}
	return refuse("cannot change how its %s was generated; undo the change, or give it a new version to replace the value", was.Ref)
}

// recoverGenerated keeps a generated Secret whose record was lost from being taken for one that can be made again.
func recoverGenerated(guess *driver.Record, live resource.Object) {
	if live.Annotation(claim.AnnotationGenerated) != "" {
		guess.Role, guess.Naming, guess.Protection = graph.Main, "", &driver.Protection{}
	}
}
