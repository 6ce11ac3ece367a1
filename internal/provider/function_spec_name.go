package provider

import (
	"context"

	"github.com/hashicorp/terraform-plugin-framework/function"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/spec"
)

type specNameFunction struct{}

func (specNameFunction) Metadata(_ context.Context, _ function.MetadataRequest, resp *function.MetadataResponse) {
	resp.Name = "spec_name"
}

func (specNameFunction) Definition(_ context.Context, _ function.DefinitionRequest, resp *function.DefinitionResponse) {
	resp.Definition = function.Definition{
		Summary: "Makes a readable, valid name for a size",
		MarkdownDescription: "Makes a name such as `a100-2x-30c-240g`, or `cpu-4c-16g` with no card. " +
			"In it, `c` is cores, `mc` millicores, `g` Gi and `m` Mi. Equal sizes get equal names, however they are spelt.",
		Parameters: []function.Parameter{
			function.StringParameter{
				Name:                "card",
				AllowNullValue:      true,
				MarkdownDescription: "The card's name or model, or null for none.",
			},
			function.Int64Parameter{
				Name:                "count",
				AllowNullValue:      true,
				MarkdownDescription: "The number of cards. Null means 1 where there is a card.",
			},
			function.StringParameter{Name: "cpu", AllowNullValue: true, MarkdownDescription: "CPU in cores, as a spec takes it, or null."},
			function.StringParameter{
				Name:                "memory",
				AllowNullValue:      true,
				MarkdownDescription: "Memory with its unit, as a spec takes it, or null.",
			},
		},
		Return: function.StringReturn{},
	}
}

func (specNameFunction) Run(ctx context.Context, req function.RunRequest, resp *function.RunResponse) {
	var card, cpu, memory types.String
	var count types.Int64
	resp.Error = req.Arguments.Get(ctx, &card, &count, &cpu, &memory)
	if resp.Error != nil {
		return
	}
	reject := func(argument int64, err error) {
		if err != nil {
			resp.Error = function.ConcatFuncErrors(resp.Error, function.NewArgumentFuncError(argument, err.Error()))
		}
	}
	amount := func(argument int64, key string, quantity types.String) int64 {
		if quantity.IsNull() {
			return 0
		}
		amount, err := spec.Quantity(quantity.ValueString()).Amount(key)
		reject(argument, err)
		return amount
	}
	cards := count.ValueInt64()
	if count.IsNull() && card.ValueString() != "" {
		cards = 1
	}
	if cards != 0 {
		reject(0, notEmpty(card.ValueString()))
		reject(1, spec.CheckCount(cards))
	}
	if name := spec.SizeName(card.ValueString(), cards, amount(2, spec.CPU, cpu), amount(3, spec.Memory, memory)); resp.Error == nil {
		resp.Error = resp.Result.Set(ctx, name)
	}
}
