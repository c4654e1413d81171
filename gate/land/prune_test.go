package land_test

import (
	"context"
	"strings"

	"github.com/wavedeck/wavedeck/gate/land"
	"github.com/wavedeck/wavedeck/gate/prune"
	"github.com/wavedeck/wavedeck/gate/verify/verifytest"
)

func init() {
	land.Pruned = func(x *verifytest.World, apply bool) string {
		result, err := prune.Run(context.Background(), x.Ledger, prune.Options{Apply: apply})
		x.Must(err)
		var names []string
		for _, removal := range result.Removed {
			names = append(names, removal.Name)
		}
		return strings.Join(names, " ")
	}
}
