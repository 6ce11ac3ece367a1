package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/wording"
)

var labelEscaper = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`)

// gauges keeps the samples of each together, as the text format requires.
type gauges struct {
	names   []string
	samples map[string]*strings.Builder
}

// add leaves out a figure that is not known. labels are names and values in turn.
func (g *gauges) add(name, help string, value *int64, labels ...string) {
	if value == nil {
		return
	}
	if g.samples[name] == nil {
		g.names = append(g.names, name)
		g.samples[name] = &strings.Builder{}
		fmt.Fprintf(g.samples[name], "# HELP aiinfra_%s %s\n# TYPE aiinfra_%[1]s gauge\n", name, help)
	}
	var pairs []string
	for pair := range slices.Chunk(labels, 2) {
		pairs = append(pairs, pair[0]+`="`+labelEscaper.Replace(wording.Printable(pair[1]))+`"`)
	}
	fmt.Fprintf(g.samples[name], "aiinfra_%s{%s} %d\n", name, strings.Join(pairs, ","), *value)
}

func oneIf(holds bool) *int64 {
	if holds {
		return new(int64(1))
	}
	return new(int64(0))
}

// Prometheus is the rows and the fleet as gauges, in the text format.
func (r *Report) Prometheus() string {
	g := gauges{samples: map[string]*strings.Builder{}}
	for _, source := range r.Sources {
		g.add("source_up", "Whether the cluster could be read.", oneIf(source.wasRead()), "cluster", source.Cluster)
		isWhole := source.wasRead() && source.Gaps == nil
		g.add("source_complete", "Whether all that the fleet's figures need could be read.", oneIf(isWhole), "cluster", source.Cluster)
		if source.TakenAt != nil {
			g.add("source_timestamp_seconds", "When the snapshot was taken.", new(source.TakenAt.Unix()), "cluster", source.Cluster)
		}
	}
	for _, row := range r.Fleet.Rows {
		labels := []string{"cluster", row.Cluster, "k8s_key", row.K8sKey, "model", row.Model, "unit", row.Unit}
		g.add("fleet_capacity", "Cards that the nodes have.", &row.Total, labels...)
		g.add("fleet_unhealthy", "Cards that are lost, or that are idle and cannot be used.", &row.Unhealthy, labels...)
		g.add("fleet_used", "Cards that pods hold.", row.Used, labels...)
		g.add("fleet_free", "Cards that are left.", row.Free, labels...)
		g.add("fleet_blocked", "Free cards that no size can use now.", row.Blocked, labels...)
		g.add("fleet_unoffered", "Cards on nodes that no enabled offer could use.", row.Unoffered, labels...)
		g.add("fleet_waiting", "Cards that waiting pods ask for.", row.Waiting, labels...)
		g.add("fleet_largest", "The most cards that one pod could get now.", row.Largest, labels...)

	}
	for _, row := range r.Rows {
		labels := []string{"cluster", row.Cluster, "spec", row.Spec}
		g.add("offer_status", "1 for the offer's status.", oneIf(true), append(labels, "status", string(row.Status))...)
		g.add("offer_enabled", "Whether new jobs may ask for the spec.", oneIf(row.Enabled), labels...)
		g.add("offer_max_instances", "Pods that can run with no jobs running.", row.MaxInstances, labels...)
		g.add("offer_available_instances", "Pods that can start beside the jobs that run.", row.AvailableInstances, labels...)
		g.add("offer_max_instances_scaled", "Pods that can run with every pool at its maximum.", row.MaxInstancesScaled, labels...)
		g.add("offer_stranded_accelerators", "Cards that the spec leaves idle on empty nodes.", row.StrandedAccelerators, labels...)
		g.add("offer_running_pods", "Pods on nodes that have the spec's label.", row.RunningPods, labels...)
	}
	var text strings.Builder
	for _, name := range g.names {
		text.WriteString(g.samples[name].String())
	}
	return text.String()
}
