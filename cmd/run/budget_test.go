package run

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/wavedeck/wavedeck/gate/decide"
	"github.com/wavedeck/wavedeck/gate/verify/verifytest"
	"github.com/wavedeck/wavedeck/internal/ledger"
)

func TestADailyBudgetRenewsOnlyAtMidnight(t *testing.T) {
	x := verifytest.New(t)
	synctest.Test(t, func(t *testing.T) { testDailyBudget(t, x) }) // its clock stands still
}

func testDailyBudget(t *testing.T, x *verifytest.World) {
	o, now := Options{Label: "agent", IsBudgetDaily: true, Policy: decide.Policy{TokenBudget: 100}}, time.Now()
	x.Must(x.Ledger.Init())
	x.Must(x.Ledger.SaveSpending("agent", ledger.Spending{Day: now.Format(time.DateOnly), Tokens: 150, Counted: map[int]int64{7: 150}}))
	b, err := loadBudget(x.Ledger, o)
	x.Must(err)
	tokens, renewsAt := b.count(nil, now)
	if hour, minute, _ := renewsAt.Clock(); tokens != 150 || hour+minute != 0 || !renewsAt.After(now) || len(b.Counted) != 0 {
		t.Fatalf("%d tokens until %v, by %v", tokens, renewsAt, b.Counted)
	}
	for _, c := range []struct {
		at   time.Time
		want int64
	}{{renewsAt.Add(-time.Second), 150}, {now.AddDate(0, 0, -1), 150}, {renewsAt, 0}} {
		if tokens, _ = b.count(nil, c.at); tokens != c.want {
			t.Errorf("%d tokens at %v", tokens, c.at)
		}
	}
	o.Label = "other"
	if b, err = loadBudget(x.Ledger, o); err != nil || b.Tokens != 0 {
		t.Errorf("another label has %d tokens, %v", b.Tokens, err)
	}
}
