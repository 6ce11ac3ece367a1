package provider

import (
	"context"

	"github.com/hashicorp/terraform-plugin-framework/providerserver"
	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
)

// Address is the provider's source address. It is in no registry.
const Address = "terraform.local/aiinfra/aiinfra"

// frameworkServer is all of the protocol that the framework serves.
type frameworkServer interface {
	tfprotov6.ProviderServer
	tfprotov6.ActionServer
	tfprotov6.ListResourceServer
}

// server is the framework's, but for the few calls where it gives no hook.
type server struct {
	frameworkServer
	provider *aiinfraProvider
}

// NewServer returns the provider, ready to serve.
func NewServer(version string) tfprotov6.ProviderServer {
	provider := &aiinfraProvider{version: version}
	return server{providerserver.NewProtocol6(provider)().(frameworkServer), provider}
}

// StopProvider answers only when test jobs have removed their pods. At an interrupt,
// Terraform waits for this call but not for an action, and then ends the process.
func (s server) StopProvider(ctx context.Context, req *tfprotov6.StopProviderRequest) (*tfprotov6.StopProviderResponse, error) {
	resp, err := s.frameworkServer.StopProvider(ctx, req)
	s.provider.testJobs.Lock()
	defer s.provider.testJobs.Unlock()
	return resp, err
}

// CallFunction accepts a null argument from OpenTofu 1.11, which sends it with no encoding at all.
func (s server) CallFunction(ctx context.Context, req *tfprotov6.CallFunctionRequest) (*tfprotov6.CallFunctionResponse, error) {
	const msgpackNil = 0xc0
	for i, argument := range req.Arguments {
		if argument == nil || len(argument.MsgPack)+len(argument.JSON) == 0 {
			req.Arguments[i] = &tfprotov6.DynamicValue{MsgPack: []byte{msgpackNil}}
		}
	}
	return s.frameworkServer.CallFunction(ctx, req)
}
