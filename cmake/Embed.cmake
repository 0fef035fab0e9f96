# rafter_embed(VARIABLE SYMBOL FOLDER) sets VARIABLE to a generated C file that defines SYMBOL, a
# list of the folder's files (see base/embedded.h). This file is also the script that writes it.
if(NOT CMAKE_SCRIPT_MODE_FILE)
  function(rafter_embed variable symbol folder)
    set(folder ${PROJECT_SOURCE_DIR}/${folder})
    set(output ${PROJECT_BINARY_DIR}/${symbol}.c)
    file(GLOB_RECURSE files CONFIGURE_DEPENDS ${folder}/*)
    add_custom_command(OUTPUT ${output}
      COMMAND ${CMAKE_COMMAND} -DSYMBOL=${symbol} -DFOLDER=${folder} -DOUTPUT=${output}
              -P ${CMAKE_CURRENT_FUNCTION_LIST_FILE}
      DEPENDS ${files} ${CMAKE_CURRENT_FUNCTION_LIST_FILE} VERBATIM)
    set(${variable} ${output} PARENT_SCOPE)
  endfunction()
  return()
endif()

set(text "#include \"base/embedded.h\"\n\nconst rf_embedded_file ${SYMBOL}[] = {\n")
file(GLOB_RECURSE names RELATIVE ${FOLDER} ${FOLDER}/*)
foreach(name IN LISTS names)
  file(READ ${FOLDER}/${name} bytes HEX)
  string(REGEX REPLACE "(..)" "'\\\\x\\1'," bytes "${bytes}")
  string(APPEND text "    {\"${name}\", (const char[]){${bytes}0}},\n")
endforeach()
file(WRITE ${OUTPUT} "${text}    {0, 0},\n};\n")
