package verifytest

import "github.com/wavedeck/wavedeck/internal/settings"

// ApproveSettings approves the project's settings, as any command of the user who wrote them would.
func (x *World) ApproveSettings() {
	x.t.Helper()
	s, _ := settings.Of(x.Ledger) // a test of bad settings gets the error from what it tests
	for _, p := range s.Pending {
		x.Must(x.Ledger.Approve([]string{p.ID()}))
	}
}
