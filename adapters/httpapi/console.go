package httpapi

var consoleRoutes = []route{}
