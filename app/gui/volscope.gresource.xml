<?xml version="1.0" encoding="UTF-8"?>
<gresources>
  <gresource prefix="/org/volscope/Volscope">
    <file>dialogs/figure-dialog.ui</file>
    <file>dialogs/import-dialog.ui</file>
    <file>dialogs/plugin-list.ui</file>
    <file>forms/form.ui</file>
    <file>forms/palette.ui</file>
    <file>forms/row.ui</file>
    <file>results/results.ui</file>
    <file>results/time-panel.ui</file>
    <file>settings/transfer-editor.ui</file>
    <file>sidebar/history-page.ui</file>
    <file>sidebar/layer-row.ui</file>
    <file>sidebar/layers-page.ui</file>
    <file>sidebar/view-page.ui</file>
    <file>tools/easel-row.ui</file>
    <file>window/banner.ui</file>
    <file>window/shortcuts.ui</file>
    <file>window/status-bar.ui</file>
    <file>window/window.ui</file>
    <file>world/bar.ui</file>
    <file>world/new-dialog.ui</file>
    <file>style.css</file>
  </gresource>
  <gresource prefix="/org/volscope/Volscope/icons/scalable/apps">
    <file>org.volscope.Volscope.svg</file>
  </gresource>
  <gresource prefix="/org/volscope/Volscope/icons/scalable/actions">
    <file alias="volscope-angle-symbolic.svg">icons/volscope-angle-symbolic.svg</file>
    <file alias="volscope-brush-symbolic.svg">icons/volscope-brush-symbolic.svg</file>
    <file alias="volscope-eraser-symbolic.svg">icons/volscope-eraser-symbolic.svg</file>
    <file alias="volscope-fill-symbolic.svg">icons/volscope-fill-symbolic.svg</file>
    <file alias="volscope-profile-symbolic.svg">icons/volscope-profile-symbolic.svg</file>
    <file alias="volscope-region-symbolic.svg">icons/volscope-region-symbolic.svg</file>
    <file alias="volscope-ruler-symbolic.svg">icons/volscope-ruler-symbolic.svg</file>
    <file alias="volscope-crosshair-symbolic.svg">icons/volscope-crosshair-symbolic.svg</file>
    <file alias="volscope-cube-symbolic.svg">icons/volscope-cube-symbolic.svg</file>
    <file alias="volscope-layers-symbolic.svg">icons/volscope-layers-symbolic.svg</file>
    <file alias="volscope-sidebar-symbolic.svg">icons/volscope-sidebar-symbolic.svg</file>
  </gresource>
</gresources>
