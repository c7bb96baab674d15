#include "api/embed.h"
#include "server/http/routes.h"

#include <string.h>

API_EMBED(http_openapi_json, "openapi.json");

bc_status http_openapi(http_request *request, bc_error *error) {
    bc_buffer_append(&request->content, http_openapi_json, strlen(http_openapi_json));
    return http_reply(request, MHD_HTTP_OK, "application/json", error);
}
