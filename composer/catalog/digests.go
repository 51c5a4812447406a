package catalog

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"

	"github.com/purlin-dev/purlin/composer/graph"
	"github.com/purlin-dev/purlin/composer/internal/ref"
)

// digestsFile is the one file of a packaged catalog that is not CUE. It holds, by
// source, the digest of the OCI artifact that was packaged with it.
const digestsFile = "digests.json"

// WithDigests returns the files of a catalog whose OCI sources are at these digests, unless it names others itself.
func (f Files) WithDigests(bySource map[string]string) Files {
	if f == nil || len(bySource) == 0 {
		return f
	}
	all, digests := maps.Clone(f), map[string]string{}
	_ = json.Unmarshal([]byte(f[digestsFile]), &digests) // A catalog that was pulled keeps those of its other sources.
	maps.Copy(digests, bySource)
	all[digestsFile] = string(ref.Marshal(digests))
	return all
}

// AsWritten returns the files without what packaging has added.
func (f Files) AsWritten() Files {
	all := maps.Clone(f)
	delete(all, digestsFile)
	return all
}

func (c *Catalog) readDigests(files Files) error {
	var bySource map[string]string
	if err := json.Unmarshal([]byte(cmp.Or(files[digestsFile], "{}")), &bySource); err != nil {
		return fmt.Errorf("%s: %w; package the catalog again", digestsFile, err)
	}
	for _, env := range c.environments {
		for name, s := range env.Sources {
			if s.Kind == graph.OCIRepository {
				s.Digest = cmp.Or(s.Digest, bySource[name])
				env.Sources[name] = s
			}
		}
	}
	return nil
}
