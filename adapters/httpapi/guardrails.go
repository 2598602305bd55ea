package httpapi

var guardRoutes = []route{}
