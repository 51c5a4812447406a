package catalogtest

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"sigs.k8s.io/yaml"

	"github.com/purlin-dev/purlin/composer"
	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/internal/preview/claimfile"
)

// wantSuffix takes the place of a sample's extension, in the name of its expectation.
const wantSuffix = ".want.yaml"

// An expectation is what a sample must give. The zero value asks only that it is valid.
type expectation struct {
	// Objects holds parts that some object must have, and Absent parts that none may.
	Objects []map[string]any `json:"objects"`
	Absent  []map[string]any `json:"absent"`
	// Errors holds a piece of the text of each error.
	Errors []string `json:"errors"`
}

func (r *run) checkSamples() ([]Check, error) {
	if r.Samples == "" {
		return nil, nil
	}
	var samples, wants []string
	err := filepath.WalkDir(r.Samples, func(path string, d fs.DirEntry, err error) error {
		switch {
		case err != nil || d.IsDir():
		case strings.HasSuffix(path, wantSuffix):
			wants = append(wants, path)
		case slices.Contains([]string{".yaml", ".yml", ".json"}, filepath.Ext(path)):
			samples = append(samples, path)
		}
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("cannot read the samples: %w", err)
	}
	var checks []Check
	for _, path := range samples {
		check := Check{Subject: path, Status: Passed}
		want := strings.TrimSuffix(path, filepath.Ext(path)) + wantSuffix
		if err := r.checkSample(&check, path, want); err != nil {
			check.fail("%v", err)
		}
		checks = append(checks, check)
		wants = slices.DeleteFunc(wants, func(w string) bool { return w == want })
	}
	for _, path := range wants {
		checks = append(checks, Check{path, Failed, []string{"there is no sample " + strings.TrimSuffix(filepath.Base(path), wantSuffix) + ".yaml beside it"}})
	}
	return checks, nil
}

func (r *run) checkSample(check *Check, path, wantPath string) error {
	want, err := readExpectation(wantPath)
	if err != nil {
		return fmt.Errorf("cannot read %s: %w", wantPath, err)
	}
	result, err := claimfile.Reader{Catalog: r.Catalog, Environment: r.Environment}.Read(path)
	if err != nil {
		return err
	}
	want.checkErrors(check, result.Problems)

	var objects []map[string]any
	for _, c := range result.Claims {
		if c.Graph == nil {
			continue
		}
		r.record(c.Graph, path)
		checkExpressions(check, c.Graph, "")
		for _, n := range c.Graph.Nodes {
			if err := appendJSON(&objects, composer.Render(c.Graph, n)); err != nil {
				return err
			}
		}
	}
	if check.Status != Failed {
		want.checkObjects(check, objects)
	}
	return nil
}

// appendJSON passes objects through JSON, so that their values have the types that an expectation's have.
func appendJSON(to *[]map[string]any, objects any) error {
	text, err := json.Marshal(objects)
	if err != nil {
		return err
	}
	var decoded []map[string]any
	err = json.Unmarshal(text, &decoded)
	*to = append(*to, decoded...)
	return err
}

func readExpectation(path string) (expectation, error) {
	var want expectation
	text, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return want, nil
	}
	if err != nil {
		return want, err
	}
	if err := yaml.UnmarshalStrict(text, &want); err != nil {
		return want, fmt.Errorf("it takes objects and absent, lists of maps, and errors, a list of quoted text: %w", err)
	}
	if slices.Contains(want.Errors, "") {
		return want, errors.New("an empty text under errors would match every error")
	}
	return want, nil
}

func (want expectation) checkErrors(check *Check, problems claim.Problems) {
	for _, p := range problems {
		if !slices.ContainsFunc(want.Errors, func(text string) bool { return strings.Contains(p.String(), text) }) {
			check.fail("%s", p)
		}
	}
	for _, text := range want.Errors {
		if !slices.ContainsFunc(problems, func(p claim.Problem) bool { return strings.Contains(p.String(), text) }) {
			check.fail("no error says %q", text)
		}
	}
}

func (want expectation) checkObjects(check *Check, objects []map[string]any) {
	for i, part := range want.Objects {
		var nearest []string
		for _, o := range objects {
			if kind, named := part["kind"]; named && kind != o["kind"] {
				continue
			}
			if missed := misses(o, part, nil); nearest == nil || len(missed) < len(nearest) {
				nearest = append([]string{}, missed...)
			}
		}
		if nearest == nil {
			check.fail("objects[%d]: there is no such object: %s", i, compact(part))
		}
		for _, miss := range nearest {
			check.fail("objects[%d]: %s", i, miss)
		}
	}
	for i, part := range want.Absent {
		if slices.ContainsFunc(objects, func(o map[string]any) bool { return len(misses(o, part, nil)) == 0 }) {
			check.fail("absent[%d]: an object has %s", i, compact(part))
		}
	}
}

// misses returns where got lacks part. A map may have more keys, and a list more items, in any order.
func misses(got, part any, at claim.Path) []string {
	var all []string
	switch part := part.(type) {
	case map[string]any:
		if fields, ok := got.(map[string]any); ok {
			for name, value := range part {
				all = append(all, misses(fields[name], value, at.Field(name))...)
			}
			return slices.Sorted(slices.Values(all))
		}
	case []any:
		if items, ok := got.([]any); ok && len(part) > 0 {
			for _, want := range part {
				if !slices.ContainsFunc(items, func(item any) bool { return len(misses(item, want, nil)) == 0 }) {
					all = append(all, fmt.Sprintf("%s has no item with %s", at, compact(want)))
				}
			}
			return all
		}
	}
	if reflect.DeepEqual(got, part) {
		return nil
	}
	return []string{fmt.Sprintf("%s is %.200s, not %.200s", at, compact(got), compact(part))}
}

func compact(v any) string {
	text, _ := json.Marshal(v) // It was decoded from JSON.
	return string(text)
}
