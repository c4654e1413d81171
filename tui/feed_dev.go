package tui

import (
	"maps"
	"slices"
	"time"

	"github.com/wavedeck/wavedeck/internal/text"
	"github.com/wavedeck/wavedeck/internal/worker"
)

// feedDevURLs keeps the URLs of the running dev servers up to date.
func (b *backend) feedDevURLs() {
	var last map[worker.WorkerID]string
	for pause := 200 * time.Millisecond; sleep(b.ctx, pause, nil); pause = sampleEvery {
		urls, folders := map[worker.WorkerID]string{}, map[string][]string{}
		for _, r := range b.currentRows() {
			names, isRead := folders[r.Ledger.Key]
			if !isRead {
				names = r.Ledger.DevFolders()
				folders[r.Ledger.Key] = names
			}
			if len(names) == 0 || !slices.Contains(names, r.FolderName()) {
				continue
			}
			if server := r.DevServer(); server != nil {
				urls[r.ID()] = text.Escape(server.URL)
			}
		}
		if !maps.Equal(urls, last) {
			b.update(func(m *model) { m.devURLs = urls })
		}
		last = urls
	}
}
