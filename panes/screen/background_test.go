package screen

import (
	imagecolor "image/color"
	"testing"
)

var cream = imagecolor.RGBA{R: 0xfd, G: 0xf6, B: 0xe3, A: 0xff}

func TestAProgramIsToldTheBackgroundWhenItAsks(t *testing.T) {
	s := New(10, 2)
	s.SetBackground(cream)
	got := string(feed(s, "\x1b]10;?\a\x1b]11;?\a\x1b[?996n").TakeReplies())
	equal(t, "replies", got, "\x1b]10;rgb:0000/0000/0000\a\x1b]11;rgb:fdfd/f6f6/e3e3\a\x1b[?997;2n")
}

func TestAProgramThatSubscribedIsToldOfEachChangeBetweenLightAndDark(t *testing.T) {
	s := feed(New(10, 2), "\x1b[?2031h")
	for _, c := range []imagecolor.Color{cream, imagecolor.White, imagecolor.Black} {
		s.SetBackground(c)
	}
	equal(t, "replies", string(s.TakeReplies()), "\x1b[?997;2n\x1b[?997;1n")
}
