package provider

import (
	"context"
	"math/big"

	"github.com/hashicorp/terraform-plugin-framework/function"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/spec"
)

type quantityFunction struct{}

func (quantityFunction) Metadata(_ context.Context, _ function.MetadataRequest, resp *function.MetadataResponse) {
	resp.Name = "quantity"
}

func (quantityFunction) Definition(_ context.Context, _ function.DefinitionRequest, resp *function.DefinitionResponse) {
	resp.Definition = function.Definition{
		Summary: "Converts a quantity to cores or bytes",
		MarkdownDescription: "Converts any spelling that a spec accepts to a number: cores for CPU, and bytes for a size. " +
			"A bare number stands for itself, and `m` means millicores.",
		Parameters: []function.Parameter{
			function.StringParameter{Name: "quantity", MarkdownDescription: "Such as `16 vCPU`, `500m` or `128Gi`."},
		},
		Return: function.NumberReturn{},
	}
}

func (quantityFunction) Run(ctx context.Context, req function.RunRequest, resp *function.RunResponse) {
	var quantity string
	resp.Error = req.Arguments.Get(ctx, &quantity)
	if resp.Error != nil {
		return
	}
	amount, perUnit, err := spec.Quantity(quantity).Number()
	if err != nil {
		resp.Error = function.NewArgumentFuncError(0, err.Error())
		return
	}
	// Terraform parses its literals at this precision, so the result compares equal to 0.1.
	const precision = 512
	resp.Error = resp.Result.Set(ctx, new(big.Float).SetPrec(precision).SetRat(big.NewRat(amount, perUnit)))
}
