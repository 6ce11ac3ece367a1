package provider

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/diagnostic"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/spec"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/wording"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/catalog/store"
)

// catalogInput reads the three dynamic arguments of a catalog. Each entry is read on its own, so that its problems show at its key.
type catalogInput struct {
	store.Contents
	// unknown names the entries that are not known yet. Contents leaves them out, with all that rests on them.
	unknown     []string
	diagnostics diag.Diagnostics

	root    input
	metrics map[string]tftypes.Value
	specs   map[string]tftypes.Value
}

var catalogArguments = []string{"metrics", "specs", "clusters"}

func atKey(argument, key string) path.Path {
	if key == "" {
		return path.Root(argument)
	}
	return path.Root(argument).AtMapKey(key)
}

func readCatalogContents(root tftypes.Value) *catalogInput {
	c := &catalogInput{Contents: store.NewContents(), root: newInput(root)}
	c.metrics = c.eachEntry("metrics", c.readMetric)
	c.specs = c.eachEntry("specs", c.readSpec)
	c.eachEntry("clusters", c.readCluster)
	return c
}

// eachEntry returns nil where the argument as a whole is unknown.
func (c *catalogInput) eachEntry(argument string, read func(key string, entry input)) map[string]tftypes.Value {
	whole := newInput(c.root.get(argument).value)
	entries := whole.entries()
	c.report(whole, argument, "")
	if !whole.value.IsKnown() {
		c.unknown = append(c.unknown, argument)
		return nil
	}
	for _, key := range slices.Sorted(maps.Keys(entries)) {
		entry := newInput(entries[key])
		read(key, entry)
		if len(entry.unknown) > 0 {
			c.unknown = append(c.unknown, fmt.Sprintf("%s[%q]", argument, key))
		}
		c.report(entry, argument, key)
	}
	return merged(map[string]tftypes.Value{}, entries)
}

func (c *catalogInput) report(in input, argument, key string) {
	for _, problem := range in.problems {
		name := strings.Join(slices.DeleteFunc([]string{argument, key, problem.Field}, func(step string) bool { return step == "" }), ".")
		c.diagnostics.AddAttributeError(atKey(argument, key), "Invalid "+name, diagnostic.Sentence(problem.Err))
	}
}

// nameFromKey also takes a name inside the entry, as the data sources give it, if the two agree.
func nameFromKey(key, inside string, entry input) string {
	entry.reject(spec.CheckName(key))
	if inside != "" && inside != key {
		entry.get("name").reject(fmt.Errorf("it is %q, and its key is %q; leave it out, since the key is the name", inside, key))
	}
	return key
}

func isSound(entry input) bool { return len(entry.unknown)+len(entry.problems) == 0 }

func (c *catalogInput) readMetric(key string, entry input) {
	entry.onlyKeys(append(spec.MetricArguments(), "id"))
	metric := validated(entry, readMetric)
	metric.Name = nameFromKey(key, metric.Name, entry)
	if isSound(entry) {
		c.Metrics[key] = metric
	}
}

// notDefined is the error for a name that is not a key of one of the catalog's maps.
func notDefined(noun, name string, defined map[string]tftypes.Value) error {
	return fmt.Errorf("%ss has no %s %q. %s", noun, noun, name, wording.Nearest(name, slices.Collect(maps.Keys(defined))))
}

// accelerator takes the name of one of the catalog's metrics, or a whole metric that something else manages.
func (c *catalogInput) accelerator(in input) *spec.Metric {
	if !in.present() || !in.value.Type().Is(tftypes.String) {
		metric := readAccelerator(in)
		if metric != nil && metric.Name == "" && in.value.IsFullyKnown() {
			in.reject(errors.New("it must be the name of one of metrics, or a whole aiinfra_spec_metric"))
		}
		return metric
	}
	if metric, sound := c.Metrics[in.text()]; sound {
		return &metric
	}
	if _, defined := c.metrics[in.text()]; defined || c.metrics == nil {
		in.unknown = append(in.unknown, in.field) // The metric's own entry says what is wrong with it.
	} else {
		in.reject(notDefined("metric", in.text(), c.metrics))
	}
	return nil
}

func (c *catalogInput) readSpec(key string, entry input) {
	entry.onlyKeys(specKeys())
	s := validated(entry, func(in input) spec.Spec { return readSpecWith(in, c.accelerator) })
	s.Name = nameFromKey(key, s.Name, entry)
	if isSound(entry) {
		c.Specs[key] = withDefaults(s)
	}
}

// offerKeys are the arguments of an association that a cluster, or its override for one spec, can have.
func offerKeys() []string {
	return slices.Concat(spec.PerClusterArguments(), spec.ScopeArguments(), []string{"min_instances", "on_mismatch"})
}

func (c *catalogInput) readCluster(cluster string, entry input) {
	entry.reject(spec.CheckClusterName(cluster))
	if entry.value.IsNull() {
		entry.reject(errors.New("it is null; write {} to offer every spec, or { specs = [] } to offer none"))
	}
	entry.onlyKeys(append(offerKeys(), "specs", "overrides"))
	offered := entry.get("specs").texts()
	if entry.get("specs").value.IsNull() {
		offered = slices.Sorted(maps.Keys(c.specs))
	}
	overrides := entry.get("overrides").entries()
	for _, name := range slices.Concat(offered, slices.Sorted(maps.Keys(overrides))) {
		if _, defined := c.specs[name]; !defined && c.specs != nil {
			entry.reject(notDefined("spec", name, c.specs))
		} else if _, overridden := overrides[name]; overridden && c.specs != nil && len(entry.unknown) == 0 && !slices.Contains(offered, name) {
			entry.get("overrides").
				reject(fmt.Errorf("the spec %q is not offered on this cluster; add it to the cluster's specs, or remove its override", name))
		}
	}
	shared := c.overlayOffer(entry, spec.Offer{MinInstances: 1, OnMismatch: spec.MismatchError})
	// The cluster's own arguments are checked even where it offers nothing yet.
	probe := shared
	probe.Accepted = spec.Spec{CPU: "1"}
	probe.Namespaces = append([]string{"default"}, shared.Namespaces...)
	entry.adopt(probe.Validate())
	if !isSound(entry) {
		return
	}
	for _, name := range offered {
		offer, own := shared, newInput(overrides[name])
		if own.present() {
			own.onlyKeys(offerKeys())
			offer = c.overlayOffer(own, shared)
		}
		s, sound := c.Specs[name]
		offer.Accepted = s
		if sound {
			own.adopt(offer.Validate())
		}
		for _, problem := range own.problems {
			if own.value.IsNull() {
				entry.at(problem.Field, tftypes.Value{}).reject(problem.Err)
			} else {
				entry.at(strings.TrimSuffix("overrides."+name+"."+problem.Field, "."), tftypes.Value{}).reject(problem.Err)
			}
		}
		entry.unknown = append(entry.unknown, own.unknown...)
		if sound && isSound(own) {
			c.Offers[spec.OfferID{Cluster: cluster, Spec: name}] = offer
		}
	}
}

// overlayOffer lays the arguments that are set over those of base.
func (c *catalogInput) overlayOffer(in input, base spec.Offer) spec.Offer {
	offer := base.WithScope(readScope(in))
	offer.Overrides = spec.Spec{PerCluster: base.Overrides}.With(readPerClusterWith(in, c.accelerator)).PerCluster
	offer.MinInstances = cmp.Or(in.get("min_instances").count(), base.MinInstances)
	offer.OnMismatch = cmp.Or(in.get("on_mismatch").checked(notEmpty), base.OnMismatch)
	return offer
}

// warnOfSheetClusters says where a spreadsheet's column of clusters, which the catalog does not follow, disagrees with it.
func (c *catalogInput) warnOfSheetClusters(diagnostics *diag.Diagnostics) {
	offeredOn := map[string][]string{}
	for _, id := range c.OfferIDs() {
		offeredOn[id.Spec] = append(offeredOn[id.Spec], id.Cluster)
	}
	var differing []string
	for _, name := range slices.Sorted(maps.Keys(c.Specs)) {
		listed := newInput(c.specs[name]).get("clusters").set()
		if len(listed) > 0 && !slices.Equal(listed, offeredOn[name]) && c.unknown == nil {
			differing = append(differing, name+" (its row names "+wording.Listed(listed)+")")
		}
	}
	if differing != nil {
		diagnostics.AddAttributeWarning(
			path.Root("clusters"),
			"Some specs are not offered on the clusters that their rows name",
			"That is so for "+wording.Few(differing)+". Only the argument clusters decides. "+
				"To follow the rows, spell each cluster as they do, and give it a list such as\n\n"+
				`  specs = [for name, s in data.aiinfra_spec_file.NAME.specs : name if contains(s.clusters, "prod")]`,
		)
	}
}

// checkSizes refuses what the store could not hold.
func checkSizes(in input, contents store.Contents) {
	for _, metric := range contents.Metrics {
		in.reject(store.Metric{Metric: metric}.CheckSize())
	}
	for _, entry := range contents.Entries() {
		in.reject(entry.CheckSize())
	}
}

// checkSizes is that for a whole catalog, with each error at its key.
func (c *catalogInput) checkSizes() {
	refuse := func(argument, name string, err error) {
		if err != nil {
			c.diagnostics.AddAttributeError(atKey(argument, name), "Invalid "+argument+"."+name, diagnostic.Sentence(err))
		}
	}
	for name, metric := range c.Metrics {
		refuse("metrics", name, store.Metric{Metric: metric}.CheckSize())
	}
	for name, entry := range c.Entries() {
		refuse("specs", name, entry.CheckSize())
	}
}
