package briefs

import "testing"

func TestParseTokens(t *testing.T) {
	for written, want := range map[string]int64{
		"1": 1, "50000": 50000, "1_000_000": 1e6, "500k": 5e5, "1.1M": 11e5, "2 m": 2e6,
		"0": 0, "-5": 0, "500.000": 0, "500,000": 0, "k": 0, "1e9": 0, "2G": 0, "lots": 0, "99999999999999999999": 0,
	} {
		if got, err := ParseTokens(written); got != want || (err != nil) != (want == 0) {
			t.Errorf("%s: got %d, %v", written, got, err)
		}
	}
}
