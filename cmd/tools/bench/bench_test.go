package main

import "testing"

func TestRatioIsTheMedianOfPairs(t *testing.T) {
	all := []pair{{1, 1}, {30, 10}, {8, 2}} // the ratio of the medians would be 4
	for want, r := range map[string]row{
		"3.00x | 2.00–3.50 | 3 | ≤ 2x | **no** |": {atMost: 2},
		"3.00x | 2.00–3.50 | 3 | ≥ 3x | yes |":    {atLeast: 3},
		" |  | 3 | ≤ 5 ms | **no** |":             {ceiling: 5},
	} {
		r.work, r.unit, r.against = "w", "ms", "tmux"
		want = "| w | 8.00 ms | tmux: 2.00 ms | " + want
		if got := r.format(all); got != want {
			t.Errorf("got  %s\nwant %s", got, want)
		}
	}
}
