package report

import (
	"testing"

	"github.com/go-rod/rod"
	"github.com/go-rod/rod/lib/input"
	"github.com/go-rod/rod/lib/proto"

	. "github.com/aiinfra/terraform-provider-aiinfra/internal/test/expect"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/test/testenv"
)

func TestThePageInABrowser(t *testing.T) {
	browser := testenv.Browser(t)
	visible := func(page *rod.Page, selector string) int {
		return page.MustEval(`selector => [...document.querySelectorAll(selector)].filter(element => element.checkVisibility()).length`, selector).Int()
	}
	page := testenv.OpenPage(t, browser, someClusters(t, 20, 50).HTML(), 1280, "light")
	Equal(t, "cells", visible(page, "td a"), 1000)
	Equal(t, "title", page.MustInfo().Title, "Catalog report")
	Equal(t, "elements from users' text, or from elsewhere", len(page.MustElements("img, [src], link, a:not([href^='#'])")), 0)
	Equal(t, "stranded cards", page.MustElement("#stranded").MustText(), "128")

	page.MustElement("#words").MustInput("spec-18 cluster-47")
	Equal(t, "the count", page.MustElement("#shown").MustText(), "1 of 1000 offers")
	Equal(t, "cells and offers", []int{visible(page, "td a"), visible(page, "details")}, []int{1, 1})
	page.MustElement("tr:not([hidden]) td:not([hidden]) a").MustClick()
	Contains(t, page.MustElement("details:target").MustText(), "spec-18 on cluster-47", "cpu = 30", "4 of 8 used, 4 stranded", "<img src=x")

	page.MustElement("#words").MustSelectAllText().MustType(input.Backspace)
	page.MustElement("#status").MustSelect("No fit")
	Equal(t, "offers that do not fit", visible(page, "details"), 80)

	Must(t, proto.EmulationSetEmulatedMedia{Media: "print"}.Call(page))
	Equal(t, "the filter on paper", page.MustElement("#filtered").MustText(), "Filtered by No fit: 80 of 1000 offers.")
	Equal(t, "a wide grid on paper", visible(page, "#grid"), 1)
	Must(t, proto.EmulationSetEmulatedMedia{Media: "screen"}.Call(page))

	// A link names its offer, and arrives open. After Back, the rows are those of the filter that the browser restores.
	small := someClusters(t, 4, 4).HTML()
	linked := testenv.OpenPage(t, browser, small, 1280, "light")
	address := linked.MustInfo().URL
	linked.MustNavigate("about:blank").MustWaitLoad().MustNavigate(address + "#spec-0~cluster-1").MustWaitLoad()
	Contains(t, linked.MustElement("details:target[open]").MustText(), "spec-0 on cluster-1", "One card")
	linked.MustElement("#words").MustInput("one card")
	Equal(t, "offers with that display name", visible(linked, "details"), 4)
	linked.MustNavigate("about:blank").MustWaitLoad().MustNavigateBack()
	Eventually(t, "the filter and the rows to agree", func() bool {
		words, err := linked.Eval(`() => document.readyState == "complete" ? document.getElementById("words")?.value : null`)
		return err == nil && words.Value.Str() == "one card" && visible(linked, "details") == 4
	})
	background := func(page *rod.Page) string {
		return page.MustEval(`() => getComputedStyle(document.body).backgroundColor`).Str()
	}
	phone := testenv.OpenPage(t, browser, small, 375, "dark")
	Equal(t, "backgrounds", []string{background(page), background(phone)}, []string{"rgb(246, 247, 249)", "rgb(15, 19, 24)"})
	Equal(t, "the width on a phone", phone.MustEval(`() => document.documentElement.scrollWidth`).Int(), 375)

	phone.MustPDF()
	Equal(t, "offers that need attention and are closed on paper", len(phone.MustElements("details.attention:not([open])")), 0)
	Must(t, proto.EmulationSetEmulatedMedia{Media: "print"}.Call(phone))
	Equal(t, "filters and grids on paper", []int{visible(phone, ".filter"), visible(phone, "#grid")}, []int{0, 1})
}
