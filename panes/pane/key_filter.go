package pane

import "github.com/wavedeck/wavedeck/panes/screen"

// A keyFilter takes out of a terminal's input what is not for the program.
type keyFilter struct {
	detacher   *screen.Detacher
	background backgroundFilter
}

func newKeyFilter(detachKey screen.Key, onBackground func(rgb)) *keyFilter {
	return &keyFilter{screen.NewDetacher(detachKey), backgroundFilter{found: onBackground}}
}

func (f *keyFilter) feed(input []byte) (keys []byte, detach bool) {
	return f.detacher.Feed(f.background.filter(input))
}
