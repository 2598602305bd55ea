package httpapi

var auditRoutes = []route{}
