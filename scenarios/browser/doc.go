// Package browser walks the console, the demo and the ES module in headless
// Chromium. To look at the pages, wide and narrow, light and dark:
//
//	go test ./scenarios/browser -screenshots DIR
package browser
