package aihc

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strconv"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/wording"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/cloudapi"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/fit"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/reason"
)

// maxPages bounds each list. The largest page that the service gives is not documented.
const (
	pageSize = 100
	maxPages = 2000
)

var errSaved = errors.New("a saved overview does not have them")

type listedNode struct {
	Name string `json:"nodeName"`
	// Intervention is cordoned, tainted or unintervened.
	Intervention string `json:"intervention"`
}

// listNodes reads until a page brings no new node.
func (o *Overview) listNodes(ctx context.Context, poolID string) (map[string]listedNode, error) {
	if o.client == nil {
		return nil, errSaved
	}
	type reply struct {
		Result *struct {
			Total int64
			Nodes []listedNode
		}
	}
	nodes := map[string]listedNode{}
	for page := 1; page <= maxPages; page++ {
		got, err := cloudapi.Call(ctx, o.client, cloudapi.Request{
			Action: "ListNodeByResourcePoolID", Method: http.MethodGet, Path: "api/v1/resourcepools/" + poolID + "/nodes",
			Query:  url.Values{"pageNo": {strconv.Itoa(page)}, "pageSize": {strconv.Itoa(pageSize)}},
			Header: http.Header{"Content-Type": {"application/json;charset=utf-8"}},
		}, func(r *reply) bool { return r.Result != nil })
		if err != nil {
			return nil, err
		}
		before := len(nodes)
		for _, node := range got.Result.Nodes {
			nodes[node.Name] = node
		}
		if len(nodes) == before || got.Result.Total > 0 && int64(len(nodes)) >= got.Result.Total {
			return nodes, nil
		}
	}
	return nil, fmt.Errorf("there are more than the limit of %d pages", maxPages)
}

// WithInterventions adds to a pool's source the cordons and taints that the overview leaves out.
func (o *Overview) WithInterventions(ctx context.Context, poolID string, source fit.Snapshot) fit.Snapshot {
	if len(source.Nodes) == 0 {
		return source
	}
	listed, err := o.listNodes(ctx, poolID)
	if err != nil {
		source.Caveats = append(source.Caveats, fmt.Sprintf("Cordons and taints were not read: %v.", err))
		return source
	}
	var strangers []string
	for name, node := range listed {
		if node.Intervention != "unintervened" &&
			!slices.ContainsFunc(source.Nodes, func(known fit.Node) bool { return known.Name == name }) {
			strangers = append(strangers, name)
		}
	}
	slices.Sort(strangers)
	source.Nodes = slices.Clone(source.Nodes)
	var unlisted []string
	for i := range source.Nodes {
		node := &source.Nodes[i]
		switch found, isListed := listed[node.Name]; {
		case !isListed && strangers != nil:
			node.Unverified = reason.NodeUnclear{
				Fault: "may be " + wording.Few(strangers) + " under another name, which AIHC lists as cordoned or tainted",
			}
		case !isListed:
			unlisted = append(unlisted, node.Name)
		case found.Intervention == "cordoned":
			node.Cordoned = true
		case found.Intervention == "tainted":
			node.Unverified = reason.NodeUnclear{Fault: "has a taint, and AIHC does not say which"}
		case found.Intervention != "unintervened" && found.Intervention != "":
			node.Unverified = reason.NodeUnclear{
				Fault: fmt.Sprintf("has the intervention %q, which AIHC does not document", found.Intervention),
			}
		}
	}
	slices.Sort(unlisted)
	if unlisted != nil {
		source.Caveats = append(
			source.Caveats,
			"Cordons and taints were not read for "+wording.Few(unlisted)+", which AIHC's list of nodes lacks.",
		)
	}
	return source
}
