package sandbox

import (
	"maps"
	"os"
	"path/filepath"

	"github.com/wavedeck/wavedeck/internal/apperr"
)

// withFilesLeftOut rebuilds each folder that has a file to leave out from its other entries. A mask over the file would
// not last: the kernel drops it when the file is replaced, as an editor does to save it.
func (m Mounts) withFilesLeftOut() (Mounts, error) {
	const mostEntries = 500 // each is a mount, and a folder with more keeps the mask
	rebuilt := maps.Clone(m)
	for path, rule := range m {
		if !rule.isLeftOut {
			continue
		}
		folder := filepath.Dir(path)
		for !exists(folder) {
			folder = filepath.Dir(folder)
		}
		if !rebuilt.Shows(folder) {
			continue
		}
		_, above := rebuilt.ruleFor(folder)
		if above.access == writable && rule.isSealed && exists(path) {
			return nil, apperr.Errorf("the sandbox cannot keep %s hidden, since it may write the folder", path).
				WithHint("move the file into a folder of its own and hide that, or narrow write under [sandbox]")
		}
		entries, err := os.ReadDir(folder)
		if above.access != readOnly || err != nil || len(entries) > mostEntries {
			continue
		}
		rebuilt[folder] = mount{access: hidden}
		for _, entry := range entries {
			other := filepath.Join(folder, entry.Name())
			if _, hasRule := rebuilt[other]; hasRule {
				continue
			}
			if target, err := os.Readlink(other); err == nil {
				rebuilt[other] = mount{access: link, source: target}
			} else if entry.IsDir() || entry.Type().IsRegular() {
				rebuilt[other] = mount{access: readOnly, source: other}
			}
		}
	}
	return rebuilt, nil
}
