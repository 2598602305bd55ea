package httpapi

var eraseRoutes = []route{}
