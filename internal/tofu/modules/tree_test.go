package modules_test

import (
	"os"
	"path/filepath"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/purlin-dev/purlin/internal/tofu/modules"
)

func TestFilesFollowsOnlyLinksToWhatIsPublished(t *testing.T) {
	for name, tc := range map[string]struct {
		target   string
		followed bool
	}{
		"a file of the tree": {"../main.tf", true},
		"a file outside it":  {"../../outside", false},
		"state":              {"../terraform.tfstate", false},
		"a folder":           {"..", false},
		"nothing":            {"missing", false},
	} {
		t.Run(name, func(t *testing.T) {
			g, dir := NewWithT(t), filepath.Join(t.TempDir(), "tree")
			g.Expect(os.MkdirAll(filepath.Join(dir, "sub"), 0o755)).To(Succeed())
			for _, file := range []string{"main.tf", "terraform.tfstate", "../outside"} {
				g.Expect(os.WriteFile(filepath.Join(dir, file), []byte(file), 0o644)).To(Succeed())
			}
			g.Expect(os.Symlink(tc.target, filepath.Join(dir, "sub/link.tf"))).To(Succeed())

			files, err := modules.Files(os.DirFS(dir))
			if !tc.followed {
				g.Expect(err).To(MatchError(ContainSubstring("sub/link.tf is not a regular file")))
				return
			}
			g.Expect(err).NotTo(HaveOccurred())
			g.Expect(files).To(Equal([]modules.File{{Path: "main.tf", Content: []byte("main.tf")}, {Path: "sub/link.tf", Content: []byte("main.tf")}}))
		})
	}
}
