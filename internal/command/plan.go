package command

import (
	"errors"
	"io"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/catalog/store"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/change"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/kinds"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/tfplan"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/provider"
)

type planFlags struct {
	file, target string
	ignore       []string
	// These are set once the file has been read.
	secrets *tfplan.Secrets
	offers  provider.PlannedOffers
}

// read is nil where there is no plan.
func (p *planFlags) read(stdin io.Reader, registry kinds.Registry) ([]change.Input, error) {
	if p.file == "" {
		if p.target != "" {
			return nil, badUsage("--target picks a cluster of a plan; give --plan")
		}
		return nil, nil
	}
	plan, err := tfplan.Read(p.file, stdin)
	if err != nil {
		return nil, err
	}
	p.secrets, p.offers = plan.Secrets(), provider.OffersOf(plan.CatalogResources(p.ignore))
	unknownOffers := change.Change{Findings: p.offers.Findings}
	return []change.Input{plan.Input(tfplan.Selection{Target: p.target, Ignore: p.ignore, Kinds: registry}), unknownOffers.AsInput()}, nil
}

// applyTo leaves a catalog with its offers as they are planned.
func (p *planFlags) applyTo(contents store.Contents) {
	for id := range p.offers.Before {
		delete(contents.Offers, id)
	}
	for id, offer := range p.offers.After {
		contents.Offers[id], contents.Specs[id.Spec] = offer, offer.Accepted
	}
}

// hiding keeps the plan's secrets out of a command's error.
func (p *planFlags) hiding(err error) error {
	if err == nil || p.secrets.Hide(err.Error()) == err.Error() || errors.Is(err, errFindings) {
		return err
	}
	return errors.New(p.secrets.Hide(err.Error()))
}
