package expand

import (
	"fmt"

	"github.com/purlin-dev/purlin/composer/catalog"
	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/composer/graph"
)

const monthlyPrice = "monthlyPrice"

// price works out the claim's cost, and returns a gap for each entry whose price is not known.
func (x *expansion) price() (gaps []gap) {
	cost := &graph.Cost{Currency: x.env.Currency, Prices: map[string]float64{}}
	for _, e := range x.entries {
		if !e.owned() {
			continue
		}
		in := e.infra
		price, known, err := x.catalog.Price(in.typ, &x.env, in.input)
		if err != nil {
			x.blameCatalog(e, err)
		}
		if !known && e.isEmpty() {
			price, known = 0, true // It makes nothing.
		}
		if known {
			cost.Prices[e.node.ID] = price
			continue
		}
		why := fmt.Sprintf("the environment's rates give no price for this %s; ask the platform team for one", in.typ.Name)
		if len(in.wired) > 0 && x.env.Rates[in.typ.Name] != nil {
			why = fmt.Sprintf("this %s has no known price; give the parameters that set it in place of inputs, or ask the platform team for a rate", in.typ.Name)
		}
		cost.Unknown = append(cost.Unknown, e.node.ID)
		gaps = append(gaps, gap{
			entry: e, total: claim.Path{monthlyPrice}, why: why,
			violation: catalog.Violation{Value: []any{in.typ.Name, underFirstNames(in.typ.Params, in.instance.Params), underFirstNames(in.typ.Params, e.data["inputs"])}},
		})
	}
	x.audit.cost = cost
	return gaps
}
